import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartitionReplica;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Keeps a broker's files changing until a file appears: {@code Load ADDRESS STOP_FILE NODE_ID LOG_DIR...}
 *
 * <p>It fails on the first write that is not acknowledged, and ends with a line "acknowledged COUNT".
 */
public final class Load {
    private static final int PARTITIONS = 2;
    private static final int RECORDS_PER_BURST = 200;
    private static final int BURSTS_PER_TOPIC = 3;
    private static final int KEYS = 20;
    private static final String VALUE = "x".repeat(500);

    private final Admin admin;
    private final KafkaProducer<String, String> producer;
    private long acknowledged;

    private Load(Admin admin, KafkaProducer<String, String> producer) {
        this.admin = admin;
        this.producer = producer;
    }

    public static void main(String[] args) throws Exception {
        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", args[0], "retry.backoff.ms", "20"));
        // If a new partition refuses the first batch and takes the second, the first is out of order for ever.
        config.put("max.in.flight.requests.per.connection", "1");
        try (Admin admin = Admin.create(config);
             var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            Load load = new Load(admin, producer);
            load.run(Path.of(args[1]), Integer.parseInt(args[2]), List.of(args).subList(3, args.length));
            System.out.println("acknowledged " + load.acknowledged);
        }
    }

    private void run(Path stopFile, int nodeId, List<String> logDirs) throws Exception {
        create("expiring", Map.of("segment.ms", "100", "retention.ms", "500"));
        create("compacted", Map.of("segment.ms", "300", "cleanup.policy", "compact"));
        create("moving", Map.of());
        for (int turn = 0; !Files.exists(stopFile); turn++) {
            String passing = "passing-" + turn;
            create(passing, Map.of());
            for (int i = 0; i < BURSTS_PER_TOPIC; i++)
                burst(List.of("expiring", "compacted", passing));
            admin.deleteTopics(List.of(passing)).all().get();

            move(new TopicPartitionReplica("moving", 0, nodeId), logDirs.get(turn % logDirs.size()));
        }
    }

    private void create(String topic, Map<String, String> configs) throws Exception {
        admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) 1).configs(configs))).all().get();
    }

    /** A move is asked for only once the one before it is over, as Kafka logs an error for one that is cut short. */
    private void move(TopicPartitionReplica replica, String logDir) throws Exception {
        burst(List.of(replica.topic()));
        if (admin.describeReplicaLogDirs(List.of(replica)).all().get().get(replica).getFutureReplicaLogDir() == null)
            admin.alterReplicaLogDirs(Map.of(replica, logDir)).all().get();
    }

    private void burst(List<String> topics) throws Exception {
        List<Future<RecordMetadata>> answers = new ArrayList<>();
        for (String topic : topics)
            for (int n = 0; n < RECORDS_PER_BURST; n++)
                answers.add(producer.send(new ProducerRecord<>(topic, n % PARTITIONS, "key" + n % KEYS, VALUE)));
        for (Future<RecordMetadata> answer : answers) {
            answer.get();
            acknowledged++;
        }
    }
}
