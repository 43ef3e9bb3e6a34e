package dev.flinkpool.model;

import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A list and then a stream of events: late, in order, and listed anew after it was lost. */
final class Watch<T extends ApiObject> implements Store.Listener<T> {
    interface Handler<T> {
        void listed(List<T> objects, long version);

        void changed(T object);

        void removed(T object);
    }

    private final ApiServer api;
    private final Store<T> store;
    private final Predicate<T> selector;
    private final Supplier<Delay> lag;
    private final Handler<T> handler;
    private long lastDelivery;
    private boolean lost;
    private boolean closed;

    Watch(
            ApiServer api,
            Store<T> store,
            Predicate<T> selector,
            Supplier<Delay> lag,
            Handler<T> handler) {
        this.api = api;
        this.store = store;
        this.selector = selector;
        this.lag = lag;
        this.handler = handler;
        store.listeners.add(this);
        list();
    }

    @Override
    public void written(T object, boolean removed) {
        if (!lost && selector.test(object)) {
            deliver(removed ? () -> handler.removed(object) : () -> handler.changed(object));
        }
    }

    /** As after a 410: the events of this gap never come. */
    void lose(long gap) {
        if (!lost) {
            lost = true;
            api.time.after(gap, this::list);
        }
    }

    /** Holds back the events of this gap, and then delivers them all. */
    void stall(long gap) {
        lastDelivery = Math.max(lastDelivery, api.time.now() + gap);
    }

    void close() {
        closed = true;
        store.listeners.remove(this);
    }

    private void list() {
        lost = false;
        List<T> objects = store.where(selector);
        long version = api.version();
        deliver(() -> handler.listed(objects, version));
    }

    private void deliver(Runnable event) {
        lastDelivery = Math.max(lastDelivery, api.time.now() + api.time.draw(lag.get()));
        api.time.after(
                lastDelivery - api.time.now(),
                () -> {
                    if (!closed) {
                        event.run();
                    }
                });
    }
}
