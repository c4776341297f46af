WITH scopes AS MATERIALIZED (
    -- The index by term holds every group's row side by side. That is four times cheaper than a
    -- look-up for each, so it serves a reader who is in a quarter of the tenant's groups.
    SELECT name, name ~ ':[0-9]' AND (
        SELECT count(*) <= 4 * cardinality($2::text[]) FROM bab.groups WHERE tenant_id = $1) AS by_term
    FROM unnest((SELECT $2::text[])) name
), asked (wanted) AS MATERIALIZED (
    SELECT unnest((SELECT $3::text[]))
    UNION
    -- Compounds are the terms that start with a plus. Most scopes have none.
    SELECT term FROM scopes, LATERAL (
        SELECT term FROM (
            SELECT term FROM bab.search_terms
            WHERE tenant_id = $1 AND scope = name AND term > '+' AND term < ',' LIMIT 100000) compounds
        WHERE term LIKE ANY((SELECT array_agg('%' || part || '%') FROM unnest($4::text[]) part)::text[])
        ORDER BY length(term), term LIMIT 100) found
    WHERE cardinality((SELECT $4::text[])) > 0
), apart AS MATERIALIZED (
    -- Many of a reader's scopes are empty, and one look tells.
    SELECT name FROM scopes, LATERAL (
        SELECT FROM bab.search_terms WHERE tenant_id = $1 AND scope = name AND term = '' LIMIT 1) totals
    WHERE NOT by_term
), held AS (
    SELECT wanted, t.* FROM apart, asked,
        LATERAL (SELECT holders, length, recent FROM bab.search_terms
            WHERE tenant_id = $1 AND scope = name AND term = wanted LIMIT 1) t
    UNION ALL
    SELECT wanted, t.* FROM asked,
        LATERAL (SELECT holders, length, recent FROM bab.search_terms
            WHERE tenant_id = $1 AND term = wanted AND scope ~ ':[0-9]'
                AND scope || '' = ANY((SELECT $2::text[])::text[]) OFFSET 0) t
    WHERE EXISTS (SELECT FROM scopes WHERE by_term)
)
SELECT wanted AS term, sum(holders)::bigint AS holders, sum(length)::bigint AS length,
    string_agg(recent, '') AS recent
FROM held GROUP BY wanted
