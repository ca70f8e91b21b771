import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The oracle's producer: {@code Records ADDRESS TOPIC:PARTITIONS...}
 *
 * <p>It prints a line "record TOPIC PARTITION OFFSET VALUE" for each committed record.
 */
public final class Records {
    private static final int SEGMENTS = 3;
    private static final int BATCHES_PER_SEGMENT = 10;
    /** Large enough for each segment to get a few index entries. */
    private static final String PADDING = "x".repeat(1000);
    /** Kafka 4 allows no segment under 1 MiB, so segments are rolled by the records' timestamps instead. */
    private static final long SEGMENT_MS = 3_600_000;
    /** Retention keeps every record, unless it takes a segment to be from 1970. */
    private static final String TEN_YEARS_MS = "315360000000";

    public static void main(String[] args) throws Exception {
        List<NewTopic> topics = new ArrayList<>();
        List<TopicPartition> partitions = new ArrayList<>();
        for (int i = 1; i < args.length; i++) {
            String[] parts = args[i].split(":");
            int count = Integer.parseInt(parts[1]);
            topics.add(new NewTopic(parts[0], count, (short) 1)
                    .configs(Map.of("segment.ms", Long.toString(SEGMENT_MS), "retention.ms", TEN_YEARS_MS)));
            for (int p = 0; p < count; p++)
                partitions.add(new TopicPartition(parts[0], p));
        }

        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", args[0], "retry.backoff.ms", "20"));
        create(config, topics);
        write(config, partitions);
        abortOneTransaction(config, partitions);
    }

    /** One topic at a time, so that each is spread evenly over the log dirs. */
    private static void create(Map<String, Object> config, List<NewTopic> topics) throws Exception {
        try (Admin admin = Admin.create(config)) {
            for (NewTopic topic : topics)
                admin.createTopics(List.of(topic)).all().get();
        }
    }

    private static void write(Map<String, Object> config, List<TopicPartition> partitions) throws Exception {
        long now = System.currentTimeMillis();
        config.put("linger.ms", "0");
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            for (int n = 0; n < SEGMENTS * BATCHES_PER_SEGMENT; n++) {
                long timestamp = now - 2 * SEGMENT_MS * (SEGMENTS - 1 - n / BATCHES_PER_SEGMENT);
                for (TopicPartition to : partitions) {
                    String value = to + "/" + n + "/" + PADDING;
                    var record = new ProducerRecord<>(to.topic(), to.partition(), timestamp, "key" + n, value);
                    print(to.topic(), to.partition(), producer.send(record).get().offset(), value);
                }
            }
        }
    }

    /** Only an aborted transaction leaves a .txnindex file. */
    private static void abortOneTransaction(Map<String, Object> config, List<TopicPartition> partitions)
            throws Exception {
        config.put("transactional.id", "oracle");
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            for (TopicPartition to : partitions)
                producer.send(new ProducerRecord<>(to.topic(), to.partition(), "key", "aborted")).get();
            producer.abortTransaction();
            // The coordinator answers before it has written the markers, and starts no new transaction until it has.
            producer.beginTransaction();
            TopicPartition last = partitions.get(partitions.size() - 1);
            producer.send(new ProducerRecord<>(last.topic(), last.partition(), "key", "aborted")).get();
            producer.abortTransaction();
        }
    }

    private static void print(String topic, int partition, long offset, String value) {
        System.out.println("record " + topic + " " + partition + " " + offset + " " + value);
    }
}
