WITH RECURSIVE session AS (
    INSERT INTO bab.agent_sessions AS s (tenant_id, id_hash, last_seen_at) VALUES ($1, $2, $3)
    ON CONFLICT (tenant_id, id_hash) DO UPDATE SET prompts = s.prompts
    RETURNING *
), announced AS (
    SELECT announced, (announced ->> 'feedback_up_to')::bigint AS feedback_up_to
    FROM (SELECT) one LEFT JOIN bab.announcements ON tenant_id = $1 AND person_id = $4
), unread AS (
    SELECT m.id, '' AS occasion, CASE m.kind WHEN 'notice' THEN m.body ELSE '' END AS title FROM bab.message_recipients r,
    LATERAL (SELECT * FROM bab.messages WHERE tenant_id = $1 AND id = r.message_id LIMIT 1) m
    WHERE r.tenant_id = $1 AND r.person_id = $4 AND r.read_at IS NULL
    ORDER BY m.position DESC LIMIT $5
), downvoted AS (
    -- The person's active memories that will be archived because of their downvotes. `|| ''` keeps
    -- the planner off the indexes by status.
    SELECT id, concat(extract(epoch FROM last_checked_at)) AS occasion, title FROM bab.memories
    WHERE tenant_id = $1 AND author_id = $4 AND downvoted AND status || '' = 'active'
        AND NOT pinned AND kind IN ('learning', 'practice')
    ORDER BY position LIMIT $5
), retired AS (
    -- Their memories that someone else has lately retired, without replacing them.
    SELECT m.id, retire.position::text AS occasion, m.title FROM bab.memories m, LATERAL (
        SELECT * FROM bab.reactions WHERE tenant_id = $1 AND memory_id = m.id AND kind = 'retire'
        ORDER BY position DESC LIMIT 1) retire
    WHERE m.tenant_id = $1 AND m.author_id = $4 AND m.archive_reason = 'retired'
        AND m.updated_at >= $6 AND m.status || '' = 'archived' AND m.superseded_by IS NULL
        AND retire.at >= $6 AND retire.person_id <> $4
    ORDER BY retire.at, m.position LIMIT $5
), due AS (
    SELECT id, due_on::text AS occasion, '' AS title FROM bab.reminders
    WHERE tenant_id = $1 AND owner_id = $4 AND status = 'open' AND due_on <= $7
    ORDER BY due_on DESC, position DESC LIMIT $5
), feedback AS (
    -- What others have posted since the last check, or at the first check their open feedback.
    SELECT max(position) AS newest, count(*) FILTER (WHERE author_id <> $4
        AND ((SELECT feedback_up_to FROM announced) IS NOT NULL OR status = 'open')) AS count
    FROM bab.feedback
    WHERE tenant_id = $1 AND position > (SELECT coalesce(feedback_up_to, 0) FROM announced)
), review AS (
    SELECT hold IS NULL AND vouchers IS NULL AND conflicts = '{}' AS is_only_doubted FROM bab.memories
    WHERE tenant_id = $1 AND awaits_review AND ($9 OR audience = ANY($12))
), projects AS (
    -- This and the next skip from each value to the next, and so do not read every memory.
    SELECT min(project) AS project FROM bab.memories
    WHERE tenant_id = $1 AND status = 'active' AND project IS NOT NULL
    UNION ALL
    SELECT (SELECT min(project) FROM bab.memories
            WHERE tenant_id = $1 AND status = 'active' AND project > projects.project)
    FROM projects WHERE project IS NOT NULL
), repositories AS (
    SELECT min(repo) AS repo FROM bab.memories WHERE tenant_id = $1 AND repo IS NOT NULL
    UNION ALL
    SELECT (SELECT min(repo) FROM bab.memories WHERE tenant_id = $1 AND repo > repositories.repo)
    FROM repositories WHERE repo IS NOT NULL
), briefing AS (
    SELECT $8 AND told -> 'project_titles' IS DISTINCT FROM 'true' AS is_due FROM session
)
SELECT (SELECT to_jsonb(session) FROM session) AS "session!",
    (SELECT records_turns FROM bab.people WHERE tenant_id = $1 AND id = $4) IS TRUE AS "records_turns!",
    (SELECT announced FROM announced WHERE $8) AS "announced: Json<Announced>",
    CASE WHEN $8 THEN jsonb_build_object(
        'unread', ARRAY(SELECT unread FROM unread WHERE title = ''),
        'notices', ARRAY(SELECT unread FROM unread WHERE title <> ''),
        'downvoted', ARRAY(SELECT d FROM downvoted d),
        'retired', ARRAY(SELECT retired FROM retired),
        'due', ARRAY(SELECT due FROM due),
        'new_feedback', CASE WHEN $9 THEN (SELECT count FROM feedback) ELSE 0 END,
        'awaiting_review', (SELECT count(*) FROM review WHERE is_only_doubted),
        'awaiting_approval', (SELECT count(*) FROM review WHERE NOT is_only_doubted)
    ) END AS "pending: Json<PendingNotices>",
    CASE WHEN $8 AND $9 THEN (SELECT coalesce(newest, feedback_up_to, 0) FROM feedback, announced)
    END AS feedback_up_to,
    $8 AND EXISTS (SELECT FROM bab.task_notices WHERE tenant_id = $1 AND person_id = $4) AS "has_task_news!",
    (SELECT project FROM projects WHERE cardinality($10::text[]) > 0 AND translate(project, '.', '-') = ANY($10)
     ORDER BY length(project) DESC, project LIMIT 1) AS branch_project,
    ARRAY(SELECT wanted FROM unnest($11::text[]) wanted, LATERAL (
        SELECT FROM bab.memories WHERE tenant_id = $1 AND project = wanted AND status || '' = 'active' LIMIT 1) m
        WHERE (SELECT is_due FROM briefing)) AS "projects!",
    ARRAY(SELECT repo FROM repositories WHERE (SELECT is_due FROM briefing) AND repo IS NOT NULL) AS "repositories!"
-- Only this statement is to have a generic plan. Later ones have filters that need their own.
FROM set_config('plan_cache_mode', 'auto', true)
