CREATE TABLE bab.threads (
    tenant_id    integer NOT NULL,
    id           uuid NOT NULL,
    subject      text NOT NULL,
    created_by   integer NOT NULL,
    created_at   timestamptz NOT NULL,
    -- The position of its newest message.
    last_message bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, created_by) REFERENCES bab.people
);
ALTER TABLE bab.threads ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.threads USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.thread_members (
    tenant_id        integer NOT NULL,
    thread_id        uuid NOT NULL,
    person_id        integer NOT NULL,
    lease_turns      integer,
    lease_expires_at timestamptz,
    PRIMARY KEY (tenant_id, thread_id, person_id),
    FOREIGN KEY (tenant_id, thread_id) REFERENCES bab.threads ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, person_id) REFERENCES bab.people
);
CREATE INDEX thread_members_by_person ON bab.thread_members (person_id, tenant_id, thread_id);
ALTER TABLE bab.thread_members ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.thread_members USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.messages (
    tenant_id  integer NOT NULL,
    id         uuid NOT NULL,
    position   bigint GENERATED ALWAYS AS IDENTITY,
    thread_id  uuid NOT NULL,
    from_id    integer NOT NULL,
    kind       text NOT NULL DEFAULT 'human',
    body       text NOT NULL,
    request    jsonb,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, thread_id) REFERENCES bab.threads ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, from_id) REFERENCES bab.people
);
CREATE INDEX messages_by_thread ON bab.messages (thread_id, tenant_id, position);
CREATE INDEX messages_by_sender ON bab.messages (from_id, tenant_id, position);
ALTER TABLE bab.messages ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.messages USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.message_recipients (
    tenant_id  integer NOT NULL,
    message_id uuid NOT NULL,
    person_id  integer NOT NULL,
    thread_id  uuid NOT NULL,
    read_at    timestamptz,
    PRIMARY KEY (tenant_id, message_id, person_id),
    FOREIGN KEY (tenant_id, message_id) REFERENCES bab.messages ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, person_id) REFERENCES bab.people
);
CREATE INDEX message_recipients_unread ON bab.message_recipients (person_id, tenant_id, thread_id)
    WHERE read_at IS NULL;
ALTER TABLE bab.message_recipients ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.message_recipients USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.reminders (
    tenant_id   integer NOT NULL,
    id          uuid NOT NULL,
    position    bigint GENERATED ALWAYS AS IDENTITY,
    owner_id    integer NOT NULL,
    title       text NOT NULL,
    body        text,
    related_key text,
    due_on      date,
    status      text NOT NULL,
    created_at  timestamptz NOT NULL,
    updated_at  timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, owner_id) REFERENCES bab.people
);
CREATE INDEX reminders_by_owner ON bab.reminders (owner_id, tenant_id, status, due_on);
ALTER TABLE bab.reminders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.reminders USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.feedback (
    tenant_id      integer NOT NULL,
    id             uuid NOT NULL,
    position       bigint GENERATED ALWAYS AS IDENTITY,
    author_id      integer NOT NULL,
    source         text NOT NULL,
    kind           text NOT NULL,
    area           text NOT NULL,
    title          text NOT NULL,
    body           text NOT NULL,
    -- The distinct words of the title and the body.
    words          text[] NOT NULL,
    status         text NOT NULL,
    duplicate_of   uuid,
    client_version text,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, author_id) REFERENCES bab.people
);
CREATE INDEX feedback_by_author ON bab.feedback (author_id, tenant_id, created_at);
ALTER TABLE bab.feedback ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.feedback USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.feedback_votes (
    tenant_id   integer NOT NULL,
    feedback_id uuid NOT NULL,
    person_id   integer NOT NULL,
    created_at  timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, feedback_id, person_id),
    FOREIGN KEY (tenant_id, feedback_id) REFERENCES bab.feedback ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, person_id) REFERENCES bab.people
);
ALTER TABLE bab.feedback_votes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.feedback_votes USING (tenant_id = bab.current_tenant());

CREATE TABLE bab.feedback_comments (
    tenant_id   integer NOT NULL,
    id          uuid NOT NULL,
    position    bigint GENERATED ALWAYS AS IDENTITY,
    feedback_id uuid NOT NULL,
    author_id   integer NOT NULL,
    kind        text NOT NULL,
    body        text NOT NULL,
    created_at  timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, feedback_id) REFERENCES bab.feedback ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, author_id) REFERENCES bab.people
);
CREATE INDEX feedback_comments_by_item ON bab.feedback_comments (feedback_id, tenant_id, position);
ALTER TABLE bab.feedback_comments ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.feedback_comments USING (tenant_id = bab.current_tenant());

-- An agent's session, as its hooks name it. The id can act as a credential, so it is hashed.
CREATE TABLE bab.agent_sessions (
    tenant_id       integer NOT NULL,
    id_hash         bytea NOT NULL,
    person_id       integer,
    -- The token that linked it. The link ends with that token.
    linked_by       uuid,
    link_token      text,
    link_expires_at timestamptz,
    link_used       boolean NOT NULL DEFAULT false,
    last_seen_at    timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id_hash),
    UNIQUE (link_token, tenant_id),
    FOREIGN KEY (tenant_id, person_id) REFERENCES bab.people
);
ALTER TABLE bab.agent_sessions ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON bab.agent_sessions USING (tenant_id = bab.current_tenant());
