package dev.flinkpool.kube;

import dev.flinkpool.plan.Backoff;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.KubernetesResourceList;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ListOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Watch;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Watcher;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.WatcherException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a set of objects. Whenever a watch ends, for whatever reason, it lists them again, so
 * nothing is missed in a gap, and a server whose watches all fail is simply polled.
 */
public final class ListWatch<T extends HasMetadata> {
    private static final Logger LOG = LoggerFactory.getLogger(ListWatch.class);
    private static final Duration WATCH_LIFETIME = Duration.ofMinutes(30);
    private static final Duration HEALTHY_WATCH = Duration.ofSeconds(10);
    private static final Duration CLOSING_TIME = Duration.ofMillis(500);
    private static final int FAILURES_WORTH_A_NOTICE = 3;

    /** How often objects are listed while their watches fail. */
    @SuppressWarnings("ImmutableEnumChecker") // A Backoff never changes.
    public enum Polling {
        /** For the cluster's own objects: a dead TaskManager must be noticed at once. */
        QUICK(new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(1)), "every second"),
        /** For lists of the whole Kubernetes cluster, which every JobManager in it reads. */
        SLOWING(
                new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(1)),
                "at growing intervals of up to a minute");

        private final Backoff backoff;
        private final String inWords;

        Polling(Backoff backoff, String inWords) {
            this.backoff = backoff;
            this.inWords = inWords;
        }
    }

    /** It is called by one thread at a time, in the server's order, and must not block. */
    public interface Listener<T> {
        /** Replaces all that is known. */
        void listed(List<T> objects, long version);

        void changed(T object);

        void removed(T lastState);
    }

    /** Passes on all of a few objects by name, whenever one changes. */
    static final class Whole<T extends HasMetadata> implements Listener<T> {
        private final Map<String, T> byName = new TreeMap<>();
        private final Consumer<Collection<T>> onChange;

        Whole(Consumer<Collection<T>> onChange) {
            this.onChange = onChange;
        }

        @Override
        public void listed(List<T> objects, long version) {
            byName.clear();
            objects.forEach(object -> byName.put(object.getMetadata().getName(), object));
            onChange.accept(byName.values());
        }

        @Override
        public void changed(T object) {
            byName.put(object.getMetadata().getName(), object);
            onChange.accept(byName.values());
        }

        @Override
        public void removed(T lastState) {
            byName.remove(lastState.getMetadata().getName());
            onChange.accept(byName.values());
        }
    }

    private final String what;
    private final Polling polling;
    private final FilterWatchListDeletable<T, ? extends KubernetesResourceList<T>, ?> source;
    private final Listener<T> listener;
    private final Consumer<Notice> notices;
    private final Thread thread = new Thread(this::follow);
    private volatile boolean closed;
    private String version = "";

    ListWatch(
            String what,
            Polling polling,
            FilterWatchListDeletable<T, ? extends KubernetesResourceList<T>, ?> source,
            Listener<T> listener,
            Consumer<Notice> notices) {
        this.what = what;
        this.polling = polling;
        this.source = source;
        this.listener = listener;
        this.notices = notices;
    }

    /** Follows on from the last {@link #list}. */
    void start() {
        thread.setName("flink-k8s-pool-watch-" + what);
        thread.setDaemon(true);
        thread.start();
    }

    void close() {
        closed = true;
        thread.interrupt();
        try {
            // A watch that outlives its client throws on one of fabric8's threads.
            thread.join(CLOSING_TIME.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void follow() {
        int failuresInARow = 0;
        try {
            while (!closed) {
                long began = System.nanoTime();
                String ending = watchUntilItEnds();
                boolean healthy = System.nanoTime() - began > HEALTHY_WATCH.toNanos();
                failuresInARow = healthy ? 0 : failuresInARow + 1;
                if (failuresInARow == FAILURES_WORTH_A_NOTICE) {
                    String text =
                            String.format(
                                    "Watching %s keeps failing, so they are listed %s until it works again: %s",
                                    what, polling.inWords, ending);
                    notices.accept(Notice.of(Reason.WATCH_FAILED, text));
                }
                if (failuresInARow > 1) {
                    pause(polling.backoff, failuresInARow - 1);
                }
                listUntilItWorks();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    void list() {
        List<T> objects = new ArrayList<>();
        version = Pages.<T>read(source, objects::addAll);
        listener.listed(objects, Long.parseLong(version));
    }

    private void listUntilItWorks() throws InterruptedException {
        for (int failures = 1; !closed; failures++) {
            try {
                list();
                return;
            } catch (RuntimeException | Error e) {
                if (failures == 1 && !closed) {
                    String text =
                            "Could not list " + what + "; will keep trying. " + KubeApi.describe(e);
                    notices.accept(Notice.of(Reason.API_ERROR, text));
                }
                pause(polling == Polling.QUICK ? KubeApi.RETRY : polling.backoff, failures);
            }
        }
    }

    private static void pause(Backoff backoff, int failures) throws InterruptedException {
        Thread.sleep(backoff.pause(failures, System.nanoTime()).toMillis());
    }

    /** Returns why it ended. */
    private String watchUntilItEnds() throws InterruptedException {
        ListOptions options = new ListOptions();
        options.setResourceVersion(version);
        options.setTimeoutSeconds(WATCH_LIFETIME.toSeconds());
        Relay relay = new Relay();
        try (Watch unused = source.watch(options, relay)) {
            // The bound covers a connection that died without a word.
            return relay.ended.await(WATCH_LIFETIME.plusMinutes(1).toSeconds(), TimeUnit.SECONDS)
                    ? relay.ending
                    : "the server went silent";
        } catch (RuntimeException | Error e) {
            return KubeApi.describe(e);
        } finally {
            relay.end("closed");
        }
    }

    /** Passes on the events of one watch, and none after its end. */
    private final class Relay implements Watcher<T> {
        final CountDownLatch ended = new CountDownLatch(1);
        volatile String ending = "";

        @Override
        public synchronized void eventReceived(Watcher.Action action, T object) {
            if (ended.getCount() == 0) {
                return;
            }
            try {
                if (action == Watcher.Action.ADDED || action == Watcher.Action.MODIFIED) {
                    listener.changed(object);
                } else if (action == Watcher.Action.DELETED) {
                    listener.removed(object);
                } else if (action == Watcher.Action.ERROR) {
                    end("the server sent an error");
                }
            } catch (RuntimeException | Error e) {
                LOG.warn("Could not take in a change of {}; listing them again.", what, e);
                end(e.toString());
            }
        }

        @Override
        public void onClose(WatcherException cause) {
            end(KubeApi.describe(cause));
        }

        @Override
        public void onClose() {
            end("the server ended the watch");
        }

        synchronized void end(String why) {
            if (ended.getCount() > 0) {
                ending = why;
                ended.countDown();
            }
        }
    }
}
