package dev.flinkpool.demo;

import org.apache.flink.connector.datagen.source.GeneratorFunction;

/**
 * Numbers arrive by the clock, as messages do in a broker. They pile up while the job is down, and
 * it then catches up as fast as it can.
 */
final class TimedNumbers implements GeneratorFunction<Long, Long> {
    private static final long serialVersionUID = 1L;

    private final long startMillis;
    private final int perSecond;

    TimedNumbers(int perSecond, long startMillis) {
        this.startMillis = startMillis;
        this.perSecond = perSecond;
    }

    @Override
    public Long map(Long number) throws InterruptedException {
        long early = startMillis + number * 1000 / perSecond - System.currentTimeMillis();
        if (early > 0) {
            Thread.sleep(early);
        }
        return number;
    }
}
