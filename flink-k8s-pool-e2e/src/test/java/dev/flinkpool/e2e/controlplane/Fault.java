package dev.flinkpool.e2e.controlplane;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** What the proxy does with a request in place of passing it on. */
@FunctionalInterface
public interface Fault {
    void apply(Exchange exchange) throws IOException, InterruptedException;

    /** Answers with this HTTP status. The server never sees the request. */
    static Fault refuse(int code) {
        return exchange -> exchange.refuse(code);
    }

    /** The write lands, and then the connection breaks. */
    static Fault loseResponse() {
        return exchange -> {
            exchange.deliver();
            exchange.hangUp();
        };
    }

    /** The client is told of a timeout, and the write lands later all the same. */
    static Fault timeOutAndLandAfter(Duration delay) {
        return exchange -> {
            exchange.refuse(504);
            exchange.hangUp();
            Thread.sleep(delay.toMillis());
            exchange.deliver();
        };
    }

    /** The request goes on once the latch opens, even if its client has left by then. */
    static Fault holdUntil(CountDownLatch release) {
        return exchange -> {
            release.await();
            exchange.pass();
        };
    }

    /** Asks for a long-gone resource version, so that the real server ends the watch with 410. */
    static Fault expireWatch() {
        return exchange -> {
            ApiRequest watch = exchange.request();
            String unversioned = watch.target().replaceAll("resourceVersion=\\d*&?", "");
            exchange.watch(watch.withTarget(unversioned + "&resourceVersion=1"));
        };
    }
}
