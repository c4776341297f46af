-- Every table has tenant_id in its key and a policy that compares it with bab.current_tenant().
-- Policies are enabled but not forced: the owner's SECURITY DEFINER functions look past them.

CREATE FUNCTION bab.current_tenant() RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN nullif(current_setting('bab.tenant', true), '')::integer;

CREATE TABLE bab.tenants (
    tenant_id  integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    slug       text NOT NULL UNIQUE,
    settings   jsonb NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL
);
ALTER TABLE bab.tenants ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.tenants USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.people (
    tenant_id    integer NOT NULL REFERENCES bab.tenants,
    id           integer GENERATED ALWAYS AS IDENTITY,
    email        text NOT NULL,
    name         text NOT NULL,
    role         text NOT NULL,
    created_at   timestamptz NOT NULL,
    last_seen_at timestamptz,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (email, tenant_id)
);
ALTER TABLE bab.people ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.people USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.tokens (
    tenant_id    integer NOT NULL,
    id           uuid NOT NULL,
    person_id    integer NOT NULL,
    -- Unique across tenants, because the credential alone decides the tenant.
    secret_hash  bytea NOT NULL UNIQUE,
    label        text NOT NULL,
    scope        text NOT NULL,
    created_at   timestamptz NOT NULL,
    expires_at   timestamptz,
    last_used_at timestamptz,
    revoked_at   timestamptz,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, person_id) REFERENCES bab.people
);
ALTER TABLE bab.tokens ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.tokens USING (tenant_id = bab.current_tenant());

CREATE FUNCTION bab.tenant_of_token(secret_hash bytea) RETURNS integer
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN (SELECT t.tenant_id FROM bab.tokens t WHERE t.secret_hash = tenant_of_token.secret_hash);
REVOKE ALL ON FUNCTION bab.tenant_of_token FROM PUBLIC;

CREATE FUNCTION bab.tenant_directory()
RETURNS TABLE (tenant_id integer, slug text, settings jsonb, created_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT t.tenant_id, t.slug, t.settings, t.created_at FROM bab.tenants t;
END;
REVOKE ALL ON FUNCTION bab.tenant_directory FROM PUBLIC;

-- NULL if the slug is taken.
CREATE FUNCTION bab.create_tenant(new_slug text, now timestamptz) RETURNS integer
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    INSERT INTO bab.tenants (slug, created_at) VALUES (new_slug, now)
    ON CONFLICT (slug) DO NOTHING
    RETURNING tenant_id;
END;
REVOKE ALL ON FUNCTION bab.create_tenant FROM PUBLIC;
