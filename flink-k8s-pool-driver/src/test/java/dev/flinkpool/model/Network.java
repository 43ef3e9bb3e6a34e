package dev.flinkpool.model;

import dev.flinkpool.engine.Reply;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Carries one JobManager's calls to the API server and the answers back, or fails to. */
public final class Network {
    private static final Delay TIMEOUT = new Delay(100, 2000);
    private static final Delay LATE = new Delay(100, 25_000);

    /** Runs when a write has been sent, and again when it has landed. */
    public Runnable onWrite = () -> {};

    /** Runs within each call, on the caller's stack. */
    public Runnable onSend = () -> {};

    private final Timeline time;
    private final Conditions conditions;
    private final String sender;
    private final Executor mainThread;
    private int writes;
    private int underWay;

    public Network(ApiServer api, String sender, Executor mainThread) {
        this.time = api.time;
        this.conditions = api.conditions;
        this.sender = sender;
        this.mainThread = mainThread;
    }

    /** How many writes have been sent. */
    public int writes() {
        return writes;
    }

    /** Whether no call can land any more. */
    public boolean isQuiet() {
        return underWay == 0;
    }

    <T> CompletableFuture<Reply<T>> write(Supplier<String> what, Supplier<Reply<T>> server) {
        writes++;
        time.after(0, () -> onWrite.run());
        return read(
                what,
                () -> {
                    time.after(0, () -> onWrite.run());
                    return server.get();
                });
    }

    <T> CompletableFuture<Reply<T>> read(Supplier<String> what, Supplier<Reply<T>> server) {
        time.log(() -> sender + " sends: " + what.get());
        onSend.run();
        CompletableFuture<Reply<T>> future = new CompletableFuture<>();
        int fault =
                conditions.outage
                        ? 0
                        : time.chance(conditions.callFaults) ? time.between(0, 3) : -1;
        switch (conditions.conflicts ? 1 : fault) {
            case 0 -> answer(future, conditions.driverCall, unknown("503 or 429"));
            case 1 -> answer(future, Delay.BRIEF, Reply.failed(Reply.Kind.STALE, "409 Conflict"));
            case 2, 3 -> {
                send(fault == 2 ? conditions.driverCall : LATE, what, server, reply -> {});
                answer(future, TIMEOUT, unknown("timeout"));
            }
            default ->
                    send(
                            conditions.driverCall,
                            what,
                            server,
                            reply -> answer(future, conditions.driverCall, reply));
        }
        return future;
    }

    private <T> void send(
            Delay delay,
            Supplier<String> what,
            Supplier<Reply<T>> server,
            Consumer<Reply<T>> then) {
        underWay++;
        time.after(
                delay,
                () -> {
                    underWay--;
                    Reply<T> reply = server.get();
                    time.log(() -> sender + "'s call lands: " + what.get() + ": " + reply.kind());
                    then.accept(reply);
                });
    }

    private <T> void answer(CompletableFuture<Reply<T>> future, Delay delay, Reply<T> reply) {
        time.after(delay, () -> mainThread.execute(() -> future.complete(reply)));
    }

    private static <T> Reply<T> unknown(String detail) {
        return Reply.failed(Reply.Kind.UNKNOWN, detail);
    }
}
