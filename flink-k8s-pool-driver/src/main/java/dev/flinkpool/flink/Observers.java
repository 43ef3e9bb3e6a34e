package dev.flinkpool.flink;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Status;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes each notice to the log, and passes everything on to those who have joined. */
public final class Observers implements Observer {
    private static final Logger LOG = LoggerFactory.getLogger(PoolDriver.class);

    private final List<Observer> members = new CopyOnWriteArrayList<>();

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
        members.forEach(member -> member.notice(notice));
    }

    @Override
    public void status(Status status) {
        members.forEach(member -> member.status(status));
    }

    @Override
    public void apiError() {
        members.forEach(Observer::apiError);
    }
}
