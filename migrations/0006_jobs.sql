-- A tenant's recurring job. Whoever holds the row's lock is running a batch of it.
CREATE TABLE bab.jobs (
    tenant_id integer NOT NULL REFERENCES bab.tenants,
    name      text NOT NULL,
    due_at    timestamptz NOT NULL,
    -- Where the next batch starts.
    state     jsonb NOT NULL DEFAULT 'null',
    failures  integer NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, name)
);
ALTER TABLE bab.jobs ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.jobs USING (tenant_id = bab.current_tenant());

-- A job that has never run is due.
CREATE FUNCTION bab.due_jobs(names text[], now timestamptz)
RETURNS TABLE (tenant_id integer, name text, due_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT t.tenant_id, wanted, j.due_at
    FROM bab.tenants t CROSS JOIN unnest(names) wanted
    LEFT JOIN bab.jobs j ON j.tenant_id = t.tenant_id AND j.name = wanted
    WHERE j.due_at IS NULL OR j.due_at <= now;
END;
REVOKE ALL ON FUNCTION bab.due_jobs FROM PUBLIC;
