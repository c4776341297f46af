-- A write holds its tenant's counter row until it commits, so event numbers are in commit order.
CREATE TABLE bab.event_counters (
    tenant_id integer PRIMARY KEY REFERENCES bab.tenants,
    last_seq  bigint NOT NULL
);
ALTER TABLE bab.event_counters ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.event_counters USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.events (
    tenant_id integer NOT NULL,
    seq       bigint NOT NULL,
    topic     text NOT NULL,
    subject   uuid NOT NULL,
    payload   jsonb NOT NULL,
    -- The people who may see it; NULL is the whole tenant.
    audience  integer[],
    at        timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, seq)
);
ALTER TABLE bab.events ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.events USING (tenant_id = bab.current_tenant());

CREATE FUNCTION bab.newest_events(tenants integer[])
RETURNS TABLE (tenant_id integer, last_seq bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT wanted, coalesce((SELECT c.last_seq FROM bab.event_counters c WHERE c.tenant_id = wanted), 0)
    FROM unnest(tenants) wanted;
END;
REVOKE ALL ON FUNCTION bab.newest_events FROM PUBLIC;

CREATE TABLE bab.audit_log (
    tenant_id integer NOT NULL,
    id        bigint GENERATED ALWAYS AS IDENTITY,
    at        timestamptz NOT NULL,
    -- NULL when the operator or the server itself acted.
    person_id integer,
    action    text NOT NULL,
    entity    text NOT NULL,
    entity_id text,
    via       text NOT NULL,
    address   text,
    path      text,
    details   jsonb,
    PRIMARY KEY (tenant_id, at, id)
);
ALTER TABLE bab.audit_log ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.audit_log USING (tenant_id = bab.current_tenant());

-- The answer to a write that carried an Idempotency-Key, committed with that write.
CREATE TABLE bab.replays (
    tenant_id    integer NOT NULL,
    person_id    integer NOT NULL,
    key          text NOT NULL,
    request_hash bytea NOT NULL,
    status       integer NOT NULL DEFAULT 0,
    body         text NOT NULL DEFAULT '',
    created_at   timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, person_id, key)
);
CREATE INDEX replays_by_age ON bab.replays (created_at);
ALTER TABLE bab.replays ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.replays USING (tenant_id = bab.current_tenant());
