package dev.flinkpool.flink;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Occupancy;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.ProtectionCause;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Status;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes each notice to the log, and passes everything on to those who have joined. */
public final class Observers implements Observer {
    private static final Logger LOG = LoggerFactory.getLogger(PoolDriver.class);

    private static final Logger FAULTS = LoggerFactory.getLogger(Passes.class);

    /** A step that fails does so in every pass. */
    private static final Duration FAULT_INTERVAL = Duration.ofMinutes(1);

    private final List<Observer> members = new CopyOnWriteArrayList<>();
    private final Map<String, Instant> quietUntil = new HashMap<>();

    public void add(Observer observer) {
        members.add(observer);
    }

    @Override
    public void notice(Notice notice) {
        if (notice.reason().isWarning()) {
            LOG.warn("[{}] {}", notice.reason(), notice.text());
        } else {
            LOG.info("[{}] {}", notice.reason(), notice.text());
        }
        tell(member -> member.notice(notice));
    }

    @Override
    public void status(Status status) {
        tell(member -> member.status(status));
    }

    @Override
    public void leaderProtection(Protection protection) {
        tell(member -> member.leaderProtection(protection));
    }

    @Override
    public void protectedWorkers(Map<ProtectionCause, Integer> counts) {
        tell(member -> member.protectedWorkers(counts));
    }

    @Override
    public void count(Counted what, long more) {
        tell(member -> member.count(what, more));
    }

    @Override
    public void moved(MoveReport move) {
        tell(member -> member.moved(move));
    }

    @Override
    public void fetchedAhead(String job, long moreBytes) {
        tell(member -> member.fetchedAhead(job, moreBytes));
    }

    @Override
    public void restored(
            String job, long shareBytes, @Nullable Long downloadedBytes, boolean cold) {
        tell(member -> member.restored(job, shareBytes, downloadedBytes, cold));
    }

    @Override
    public void occupancy(Occupancy occupancy) {
        tell(member -> member.occupancy(occupancy));
    }

    @Override
    public void fault(String purpose, Throwable cause) {
        Instant now = Instant.now();
        if (now.isAfter(quietUntil.getOrDefault(purpose, Instant.MIN))) {
            quietUntil.put(purpose, now.plus(FAULT_INTERVAL));
            FAULTS.error(
                    "A step of flink-k8s-pool failed. Running TaskManagers are not affected.",
                    cause);
            String text =
                    "Could not "
                            + purpose
                            + "; will keep trying. "
                            + ExceptionUtils.stripCompletionException(cause);
            notice(Notice.of(Reason.DRIVER_FAULT, text));
        }
    }

    private void tell(Consumer<Observer> news) {
        members.forEach(member -> guard("pass on a report", () -> news.accept(member)));
    }
}
