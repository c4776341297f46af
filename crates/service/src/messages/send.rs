use bab_domain::audit::Deed;
use bab_domain::event::Event;
use bab_domain::message::{self, Destination, Draft, Lease, Message, Outgoing, Thread};
use bab_domain::person::Named;
use bab_domain::{Role, text};
use bab_store::{messages, people, threads};
use serde_json::json;
use uuid::Uuid;

use crate::{Result, Write};

#[derive(Debug)]
pub struct Sent {
    pub thread: Thread,
    pub message: Message,
}

impl Write<'_> {
    pub async fn send(&mut self, draft: &Draft) -> Result<Sent> {
        let outgoing = draft.check(&self.actor.tenant)?;
        if draft.merges_repeats
            && let Some(earlier) = self.repeated_by(&outgoing).await?
        {
            return Ok(earlier);
        }
        let (thread, to) = match outgoing.destination {
            Destination::NewThread { to, subject } => self.start_thread(&to, subject).await?,
            Destination::Reply { thread, to } => {
                self.join_thread(thread, to.as_deref(), draft.uses_lease).await?
            }
        };
        let message = Message {
            id: Uuid::new_v4(),
            thread: thread.id,
            from: Named::from(&self.actor.person),
            to,
            kind: "human".into(),
            body: outgoing.body,
            request: outgoing.request,
            read_at: None,
            created_at: self.service.now(),
        };
        messages::insert(&mut self.tx, &message).await?;
        self.deeds.push(Deed::new("message", "send").on(message.id));
        self.events.push(Event::message_sent(&thread, message.id));
        Ok(Sent { thread, message })
    }

    /// Replaces the caller's lease in a thread.
    pub async fn lease(
        &mut self,
        thread: &str,
        turns: Option<f64>,
        minutes: Option<f64>,
    ) -> Result<Lease> {
        let lease = Lease::grant(turns, minutes, self.service.now())?;
        let thread = self.lock_thread(text::id("thread", thread)?).await?;
        threads::set_lease(&mut self.tx, thread.id, self.actor.person.id, lease).await?;
        self.deeds.push(
            Deed::new("thread", "lease").on(thread.id).with(json!({ "turns": lease.turns_left })),
        );
        Ok(lease)
    }

    async fn repeated_by(&mut self, outgoing: &Outgoing) -> Result<Option<Sent>> {
        let (tx, sender) = (&mut self.tx, self.actor.person.id);
        messages::lock_sending(tx, sender).await?;
        let Some(previous) = messages::previous_with_body(tx, sender, &outgoing.body).await? else {
            return Ok(None);
        };
        let thread = threads::load(tx, &[previous.thread], sender).await?.pop();
        let message = messages::load(tx, previous.thread, previous.id).await?;
        let now = self.service.now();
        let sent = thread.zip(message).map(|(thread, message)| Sent { thread, message });
        Ok(sent.filter(|sent| {
            outgoing.repeats(&sent.message, &sent.thread, previous.opened_thread, now)
        }))
    }

    async fn start_thread(&mut self, to: &str, subject: String) -> Result<(Thread, Named)> {
        let Some(recipient) = people::find(&mut self.tx, to).await? else {
            let everyone = people::list(&mut self.tx, Role::Member, None, i64::MAX, 0).await?;
            return Err(message::unknown_recipient(
                to,
                &Vec::from_iter(everyone.iter().map(Named::from)),
            )
            .into());
        };
        let (from, to) = (Named::from(&self.actor.person), Named::from(&recipient));
        let thread = Thread::new(subject, from, to.clone(), self.service.now());
        threads::insert(&mut self.tx, &thread).await?;
        Ok((thread, to))
    }

    async fn join_thread(
        &mut self,
        id: Uuid,
        to: Option<&str>,
        uses_lease: bool,
    ) -> Result<(Thread, Named)> {
        let (mut thread, sender) = (self.lock_thread(id).await?, self.actor.person.id);
        let newest = messages::newest(&mut self.tx, &[id], 1, 0).await?.pop();
        let to = thread.addressee(sender, to, newest.as_ref())?;
        if uses_lease
            && let Some(member) =
                thread.members.iter_mut().find(|member| member.person.id == sender)
        {
            let lease = *member.lease.insert(Lease::spend(member.lease, self.service.now())?);
            threads::set_lease(&mut self.tx, id, sender, lease).await?;
        }
        Ok((thread, to))
    }
}
