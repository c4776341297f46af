//! The statements that every search and every hook runs are not planned for each call.

use serde_json::json;

use crate::support::TestApp;

/// Makes each read of the index of terms and of sessions fail on a connection on which Postgres
/// has planned one of those statements for particular parameters.
const REFUSE_CUSTOM_PLANS: &str = "
    CREATE FUNCTION bab.has_no_custom_plan(of text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
        ASSERT (SELECT sum(custom_plans) FROM pg_prepared_statements WHERE strpos(statement, of) > 0) = 0;
        RETURN true;
    END $$;
    GRANT EXECUTE ON FUNCTION bab.has_no_custom_plan TO PUBLIC;
    CREATE POLICY plans ON bab.search_terms AS RESTRICTIVE FOR SELECT
        USING (NOT starts_with(current_query(), 'WITH scopes') OR bab.has_no_custom_plan('WITH scopes'));
    CREATE POLICY plans ON bab.agent_sessions AS RESTRICTIVE
        USING (bab.has_no_custom_plan('WITH RECURSIVE session'))";

#[tokio::test]
async fn a_search_and_a_hook_use_generic_plans() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    let id = ana.note("Restart the quokka exporter after a certificate renewal").await;
    app.database.execute(REFUSE_CUSTOM_PLANS).await;

    let found = ana.get("/api/learnings?q=quokka").await;
    assert!(found.ok().to_string().contains(&id));
    let prompt = json!({ "prompt": "restart the quokka exporter after a certificate renewal" });
    assert!(ana.context("one", prompt).await.contains(&id));
}
