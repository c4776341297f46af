"""The primary dies under load, and its standby takes over. This ends the deployment."""

import time

from loadtests.bench import NO_RATE_LIMITS, Bench
from loadtests.haproxy import switch
from loadtests.postgres import login
from loadtests.savers import Savers
from loadtests.scenarios.standby import read_setting, wait_for_reads

MAX_EXAMPLES = 3


def run(bench: Bench) -> None:
    deployment, size, report = bench.deployment, bench.size, bench.report
    primary, standby = deployment.primary, deployment.standby
    # It logs in to the primary directly, so it could not follow the switch.
    deployment.stop_worker()
    primary.replicate_synchronously()
    tokens = bench.tokens.read_text().split()[: size.promotion_clients]

    with switch(deployment.folder, primary.port) as address:
        urls = {"BAB_DATABASE_URL": login(address.port)} | read_setting(bench)
        with deployment.serving(2, NO_RATE_LIMITS | urls) as front:
            wait_for_reads(bench, front)
            savers = Savers(tokens, [replica.port for replica in front.replicas])
            with savers.running():
                saved_before = savers.wait_for_saves(size.promotion_saves)
                killed_at = time.monotonic()
                primary.kill()
                acknowledged_before = savers.acknowledged
                standby.promote()
                address.point_at(standby.port)
                switched_at = time.monotonic()
                saved_after = savers.wait_for_saves(size.promotion_saves)
            lost = savers.count_lost()

    refused = [at for at, _ in savers.refusals]
    wrong = savers.wrong + [
        f"before the kill, {refusal}"
        for at, refusal in savers.refusals
        if at < killed_at
    ]
    report.paragraph("## A promotion under load")
    report.paragraph(
        f"{len(tokens)} clients each save on one of two replicas and search for that save on "
        "the other. Replication is synchronous. The standby is promoted as soon as the "
        "primary is dead, so the times leave out how long a cluster takes to notice."
    )
    row = {
        "Saves acknowledged": f"{savers.acknowledged:,}",
        "Of those, by the old primary": f"{acknowledged_before:,}",
        "Lost": lost,
        "Calls refused with 503": f"{len(refused):,}",
        "From the kill to the switch": f"{switched_at - killed_at:.1f} s",
        "From the kill to the last 503": f"{max(refused) - killed_at:.1f} s"
        if refused
        else "none",
    }
    report.table([row])
    report.require(
        f"every acknowledged save is found ({lost} were not)",
        saved_before and lost == 0,
    )
    report.require("every client saves again after the promotion", saved_after)
    examples = "".join(f"; {example}" for example in wrong[:MAX_EXAMPLES])
    report.require(
        f"no call gets a wrong answer, or fails but for a 503 after the kill ({len(wrong)} did{examples})",
        not wrong,
    )
