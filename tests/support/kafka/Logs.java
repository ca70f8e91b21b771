import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Fills topics with several segments each: {@code Logs ADDRESS TOPIC:PARTITIONS:CODEC:MODE[:KEY=VALUE]...}
 *
 * <p>MODE is plain, idempotent or transactional. A topic with "compacted" in its name is made so once it is full, so
 * that the cleaner merges all its segments in one pass.
 */
public final class Logs {
    private static final int SEGMENTS = 4;
    private static final int BATCHES_PER_SEGMENT = 12;
    private static final int RECORDS_PER_BATCH = 3;
    private static final int VALUE_BYTES = 300;
    /** Kafka 4 allows no segment under 1 MiB, so segments are rolled by the records' timestamps instead. */
    private static final long SEGMENT_MS = 3_600_000;

    private record Writer(String codec, String mode) { }

    public static void main(String[] args) throws Exception {
        Map<Writer, List<NewTopic>> work = new LinkedHashMap<>();
        for (String argument : List.of(args).subList(1, args.length)) {
            String[] parts = argument.split(":");
            Map<String, String> configs = new HashMap<>(Map.of("segment.ms", Long.toString(SEGMENT_MS),
                    "retention.ms", "-1", "segment.index.bytes", "4096", "min.cleanable.dirty.ratio", "0.01",
                    "message.timestamp.after.max.ms", Long.toString(Long.MAX_VALUE)));
            for (String setting : List.of(parts).subList(4, parts.length))
                configs.put(setting.split("=")[0], setting.split("=")[1]);
            work.computeIfAbsent(new Writer(parts[2], parts[3]), writer -> new ArrayList<>())
                    .add(new NewTopic(parts[0], Integer.parseInt(parts[1]), (short) 1).configs(configs));
        }

        List<NewTopic> topics = work.values().stream().flatMap(List::stream).toList();
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", args[0], "retry.backoff.ms", "20"))) {
            admin.createTopics(topics).all().get();
            for (var entry : work.entrySet())
                write(args[0], entry.getKey(), entry.getValue());
            var compact = new AlterConfigOp(new ConfigEntry("cleanup.policy", "compact"), AlterConfigOp.OpType.SET);
            for (NewTopic topic : topics)
                if (topic.name().contains("compacted"))
                    admin.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic.name()),
                            List.of(compact))).all().get();
        }
    }

    private static void write(String address, Writer writer, List<NewTopic> topics) throws Exception {
        boolean isTransactional = writer.mode().equals("transactional");
        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", address, "retry.backoff.ms", "20",
                "linger.ms", "20000", "compression.type", writer.codec(),
                "enable.idempotence", !writer.mode().equals("plain")));
        if (isTransactional)
            config.put("transactional.id", writer.codec());

        Random random = new Random(1);
        long now = System.currentTimeMillis();
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer())) {
            if (isTransactional)
                producer.initTransactions();
            for (int n = 0; n < SEGMENTS * BATCHES_PER_SEGMENT; n++) {
                // In the future, or a transaction's marker, which has the broker's time, would do the rolling.
                long timestamp = now + 2 * SEGMENT_MS * (n / BATCHES_PER_SEGMENT) + 10 * n;
                if (isTransactional && n % 6 == 0)
                    producer.beginTransaction();
                sendBatches(producer, topics, n, timestamp, random);
                if (isTransactional && n % 18 == 5)
                    producer.abortTransaction();
                else if (isTransactional && n % 6 == 5)
                    producer.commitTransaction();
            }
        }
        // The coordinator answers before it has written the markers, and opens no new session until it has.
        if (isTransactional)
            try (var producer = new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer())) {
                producer.initTransactions();
            }
    }

    /** One for each partition. Compaction takes its last record, and its latest timestamp is in the middle. */
    private static void sendBatches(KafkaProducer<String, byte[]> producer, List<NewTopic> topics, int n,
            long timestamp, Random random) throws Exception {
        List<Future<RecordMetadata>> answers = new ArrayList<>();
        for (NewTopic topic : topics)
            for (int partition = 0; partition < topic.numPartitions(); partition++)
                for (int i = 0; i < RECORDS_PER_BATCH; i++) {
                    byte[] value = new byte[VALUE_BYTES];
                    random.nextBytes(value);
                    String key = i == RECORDS_PER_BATCH - 1 ? "again" : n + "/" + i;
                    answers.add(producer.send(
                            new ProducerRecord<>(topic.name(), partition, timestamp + i % 2, key, value)));
                }
        producer.flush();
        for (Future<RecordMetadata> answer : answers)
            answer.get();
    }
}
