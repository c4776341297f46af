-- no-transaction
-- The policy on memories reads their audience and project. These two indexes now hold both, so that
-- counting each person's or each project's memories need not visit the table.

-- They are in the key here, since INCLUDE would keep Postgres from storing equal entries once.
BEGIN;
CREATE INDEX IF NOT EXISTS memories_of_author
    ON bab.memories (author_id, tenant_id, status, audience, project);
COMMIT;

BEGIN;
CREATE INDEX IF NOT EXISTS memories_of_active_projects
    ON bab.memories (tenant_id, project, updated_at) INCLUDE (audience)
    WHERE status = 'active' AND project IS NOT NULL;
COMMIT;

-- Dropping blocks reads too, so it does not share a transaction with a build.
BEGIN;
DROP INDEX IF EXISTS bab.memories_by_author, bab.memories_active_projects;
COMMIT;
