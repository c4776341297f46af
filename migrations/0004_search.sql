-- One row for each searchable item, holding all that ranking needs and nothing else.
CREATE TABLE bab.search_items (
    tenant_id   integer NOT NULL,
    scope       text COLLATE "C" NOT NULL,
    item_id     uuid NOT NULL,
    created_at  timestamptz NOT NULL,
    analyser    smallint NOT NULL,
    length      integer NOT NULL,
    score       integer NOT NULL,
    labels      text[] NOT NULL,
    -- Sorted pairs of a 32-bit term hash and a 16-bit frequency.
    frequencies bytea NOT NULL,
    -- Finished lexemes, each starting with the scope's key.
    lexemes     tsvector NOT NULL,
    PRIMARY KEY (tenant_id, scope, item_id)
) WITH (toast_tuple_target = 8160);
-- Ranking reads frequencies for every candidate, so they are the last to leave the row.
ALTER TABLE bab.search_items
    ALTER frequencies SET STORAGE MAIN,
    ALTER lexemes SET STORAGE EXTERNAL,
    ALTER frequencies SET STATISTICS 0,
    ALTER lexemes SET STATISTICS 0;
CREATE INDEX search_items_lexemes ON bab.search_items USING gin (lexemes);
ALTER TABLE bab.search_items ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.search_items USING (tenant_id = bab.current_tenant());

-- For a term: the items that hold it, then those in each impact tier.
-- For the empty term: the scope's items, then the sum of their lengths.
CREATE TABLE bab.search_terms (
    tenant_id integer NOT NULL,
    scope     text COLLATE "C" NOT NULL,
    term      text COLLATE "C" NOT NULL,
    counts    bigint[] NOT NULL,
    PRIMARY KEY (tenant_id, scope, term)
) WITH (fillfactor = 80);
ALTER TABLE bab.search_terms ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.search_terms USING (tenant_id = bab.current_tenant());

-- Under a policy Postgres will not use a GIN index, because @@ is not leakproof. So this runs as
-- the owner and filters on the transaction's tenant itself; `+ 0` keeps the planner from reading
-- the whole tenant through the primary key.
CREATE FUNCTION bab.search_candidates(queries text[], limits integer[])
RETURNS TABLE (
    clause integer, item_id uuid, created_at timestamptz, length integer, score integer,
    labels text[], frequencies bytea
)
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    tenant integer := bab.current_tenant();
    alternatives tsquery[];
BEGIN
    FOR number IN 1 .. cardinality(queries) LOOP
        alternatives := string_to_array(queries[number], ' ');
        RETURN QUERY
        SELECT number, i.item_id, i.created_at, i.length, i.score, i.labels, i.frequencies
        FROM bab.search_items i
        WHERE i.lexemes @@ ANY(alternatives) AND i.tenant_id + 0 = tenant
        LIMIT limits[number];
    END LOOP;
END
$$;
REVOKE ALL ON FUNCTION bab.search_candidates FROM PUBLIC;

-- After a bulk load: empties the index's pending list, which every search would otherwise scan,
-- and tells the planner about the new rows. Only the owner may do either.
CREATE FUNCTION bab.settle_after_import() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM gin_clean_pending_list('bab.search_items_lexemes');
    SET LOCAL default_statistics_target = 10;
    ANALYZE (SKIP_LOCKED) bab.memories, bab.search_items, bab.search_terms;
END
$$;
REVOKE ALL ON FUNCTION bab.settle_after_import FROM PUBLIC;
