package dev.flinkpool.benchmark;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** A DataStream job on Kafka that totals how much each bid is above its auction's best so far. */
public final class OutbidJob {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int KEYS = 100;

    private OutbidJob() {}

    /** Its last arguments are the prefix of the topics, and the broker. */
    public static void main(String[] args) throws Exception {
        String name = args[args.length - 2];
        String broker = args[args.length - 1];
        var flink = StreamExecutionEnvironment.getExecutionEnvironment();
        flink.fromSource(
                        KafkaSource.<String>builder()
                                .setBootstrapServers(broker)
                                .setTopics(name + "-bids")
                                .setValueOnlyDeserializer(new SimpleStringSchema())
                                .build(),
                        WatermarkStrategy.noWatermarks(),
                        "bids")
                .map(json -> JSON.readValue(json, Bid.class))
                .keyBy(bid -> bid.auction)
                .process(new Raise())
                .keyBy(bid -> bid.id % KEYS)
                .reduce(Bid::plus)
                .map(sum -> sum.id % KEYS + "," + sum.count + "," + sum.millis + "," + sum.price)
                .sinkTo(
                        KafkaSink.<String>builder()
                                .setBootstrapServers(broker)
                                .setRecordSerializer(
                                        KafkaRecordSerializationSchema.builder()
                                                .setTopic(name + "-totals")
                                                .<String>setKeySerializationSchema(
                                                        row ->
                                                                row.split(",")[0].getBytes(
                                                                        StandardCharsets.UTF_8))
                                                .setValueSerializationSchema(
                                                        new SimpleStringSchema())
                                                .build())
                                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                                .setTransactionalIdPrefix(name)
                                .setProperty("transaction.timeout.ms", "600000")
                                .build());
        flink.execute();
    }

    /** One bid, or the sum of several. */
    public static final class Bid {
        public long id;
        public long auction;
        public long bidder;
        public long price;
        public long millis;
        public String url;
        public long count = 1;

        Bid plus(Bid other) {
            count += other.count;
            price += other.price;
            millis = Math.max(millis, other.millis);
            return this;
        }
    }

    private static final class Raise extends KeyedProcessFunction<Long, Bid, Bid> {
        private static final long serialVersionUID = 1L;
        private static final Duration AUCTION_TIME = Duration.ofMinutes(1);

        private transient ValueState<Long> best;

        @Override
        public void open(OpenContext context) {
            best = getRuntimeContext().getState(new ValueStateDescriptor<>("best", Long.class));
        }

        @Override
        public void processElement(Bid bid, Context context, Collector<Bid> out) throws Exception {
            if (best.value() == null) {
                best.update(0L);
                context.timerService()
                        .registerProcessingTimeTimer(bid.millis + AUCTION_TIME.toMillis());
            }
            bid.price = Math.max(0, bid.price - best.value());
            best.update(best.value() + bid.price);
            out.collect(bid);
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<Bid> out) {
            best.clear();
        }
    }
}
