//! The tool `bab_feedback`, which posts, reads or responds to feedback about bab.

use strum::{EnumString, VariantNames};

use super::{Effect, Tool};
use crate::error::Result;
use crate::mcp::request::McpRequest;
use crate::wire::arguments::{Deferred, arguments};
use crate::wire::feedback::{
    FeedbackFilter, FeedbackList, NewFeedback, NewStatus, OneComment, OneFeedback,
};
use crate::wire::page::PageArguments;
use crate::wire::to_json;

#[derive(EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Action {
    Post,
    List,
    Get,
    Vote,
    Comment,
    Status,
}

arguments! {
    /// A call to `bab_feedback`.
    pub struct FeedbackCall {
        action: Action = Choice,
        id: Option<String> = TEXT.deferred(),
        new: Deferred<NewFeedback> = Flatten,
        filter: Deferred<FeedbackFilter> = Flatten,
        status: Deferred<NewStatus> = Flatten,
        page: PageArguments = Flatten,
    }
}

impl Tool for FeedbackCall {
    const NAME: &str = "bab_feedback";
    const DESCRIPTION: &str = "The tracker for faults and ideas about bab itself, not \
        about your project. List first, and vote or comment if it is known. post needs kind, \
        area, title and body. get, vote, comment (with body) and status (maintainers only) need \
        id.";
    const EFFECT: Effect = Effect::Writes;

    async fn run(self, request: &McpRequest) -> Result<String> {
        let id = || request.require("id", self.id.as_deref());
        let page = self.page.into();
        Ok(match self.action {
            Action::Post => {
                let draft = &request.take(self.new)?.into();
                let item = request.commit(|write| Box::pin(write.post_feedback(draft))).await?;
                to_json(&OneFeedback::new(item).with_link(&request.origin))
            }
            Action::List => {
                let filter = request.take(self.filter)?.into();
                to_json(&FeedbackList::from(request.read().list_feedback(&filter, page).await?))
            }
            Action::Get => {
                let fetched = request.read().fetch_feedback(id()?, page).await?;
                to_json(&OneFeedback::fetched(fetched).with_link(&request.origin))
            }
            Action::Vote => {
                let id = id()?;
                let voted = request.commit(|write| Box::pin(write.vote_for_feedback(id))).await?;
                to_json(&OneFeedback::voted(voted))
            }
            Action::Comment => {
                let id = id()?;
                let NewFeedback { body, .. } = &request.take(self.new)?;
                let comment = request
                    .commit(|write| Box::pin(write.comment_on_feedback(id, body.as_deref())));
                to_json(&OneComment::from(comment.await?))
            }
            Action::Status => {
                let id = id()?;
                let NewStatus { status, note, duplicate_of } = &request.take(self.status)?;
                let [status, note, original] = [status, note, duplicate_of].map(Option::as_deref);
                let item = request.commit(|write| {
                    Box::pin(write.set_feedback_status(id, status, note, original, None))
                });
                to_json(&OneFeedback::new(item.await?))
            }
        })
    }
}
