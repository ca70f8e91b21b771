import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.FutureTask;

/** Runs Kafka. Once the file "hog" exists, it fills the heap with small live objects and collects without end. */
public final class Hog {
    private static Object[] chain;

    private Hog() {
    }

    public static void main(String[] args) throws Exception {
        new Thread(new FutureTask<>(Hog::hog)).start();
        Class.forName("kafka.Kafka").getMethod("main", String[].class).invoke(null, (Object) args);
    }

    private static Void hog() throws InterruptedException {
        while (!Files.exists(Paths.get("hog"))) {
            Thread.sleep(50);
        }
        for (int i = 0; i < 8_000_000; i++) {
            chain = new Object[] {chain};
        }
        while (chain != null) {
            System.gc();
        }
        return null;
    }
}
