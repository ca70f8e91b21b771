import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.protocol.DatanodeID;

/**
 * A NameNode and a DataNode with two volumes of 32 MiB, in blocks of 1 MiB: {@code Hdfs PORT RPC_PORT HTTP_PORT}
 *
 * <p>Each connection brings one line of words with tabs between, and gets the trace of what that threw, if anything.
 */
public final class Hdfs {
    private static final int MIB = 1 << 20;
    private static MiniDFSCluster cluster;

    public static void main(String[] args) throws Exception {
        Configuration settings = settings();
        settings.set("dfs.heartbeat.interval", "1");
        cluster = new MiniDFSCluster.Builder(settings, new File("dfs").getAbsoluteFile())
                .nameNodePort(Integer.parseInt(args[1])).nameNodeHttpPort(Integer.parseInt(args[2]))
                .simulatedCapacities(new long[] {32 * MIB}).build();
        // The first call takes many seconds.
        URI.create("http://127.0.0.1:" + args[2] + "/webhdfs/v1/?op=GETFILESTATUS").toURL().openStream().close();
        try (var server = new ServerSocket(Integer.parseInt(args[0]), 1, InetAddress.getLoopbackAddress())) {
            while (true) {
                try (Socket peer = server.accept()) {
                    var reader = new BufferedReader(new InputStreamReader(peer.getInputStream(), StandardCharsets.UTF_8));
                    try {
                        serve(reader.readLine().split("\t"));
                    } catch (Exception error) {
                        // Connect's own exceptions come first in a task's trace, and say nothing of the cause.
                        new RuntimeException("Exiting WorkerSinkTask due to unrecoverable exception.", error)
                                .printStackTrace(new PrintStream(peer.getOutputStream(), true, StandardCharsets.UTF_8));
                    }
                }
            }
        }
    }

    private static Configuration settings() {
        var settings = new Configuration();
        settings.setInt("dfs.blocksize", MIB);
        settings.setInt("dfs.replication", 1);
        settings.setInt("ipc.client.connect.max.retries", 0);
        return settings;
    }

    private static void serve(String[] words) throws Exception {
        switch (words[0]) {
            case "write" -> write(words[1], words[2], words[3], Integer.parseInt(words[4])).close();
            case "hold" -> write(words[1], words[2], words[3], 1);
            case "stop-datanode" -> cluster.setDataNodeDead(stopDataNode());
            case "stop-namenode" -> cluster.shutdownNameNodes();
            default -> administer(cluster.getFileSystem(), words[0], new Path(words[1]), words);
        }
    }

    private static DatanodeID stopDataNode() {
        var id = cluster.getDataNodes().get(0).getDatanodeId();
        cluster.stopDataNode(0);
        return id;
    }

    private static void administer(DistributedFileSystem fs, String command, Path path, String[] words)
            throws Exception {
        switch (command) {
            case "mkdir" -> {
                fs.mkdirs(path);
                fs.setOwner(path, words[2], null);
                fs.setPermission(path, new FsPermission(words[3]));
            }
            case "quota" -> fs.setQuota(path, Long.parseLong(words[2]), Long.parseLong(words[3]));
            case "safe-mode" -> fs.setSafeMode(SafeModeAction.valueOf(words[2]));
            default -> throw new IllegalArgumentException(command);
        }
    }

    /** As the HDFS sink opens its WAL: a client of its own appends to the file, or creates it, and syncs. */
    private static FSDataOutputStream write(String url, String user, String file, int bytes) throws Exception {
        FileSystem fs = FileSystem.newInstance(URI.create(url), settings(), user);
        Path path = new Path(url + file);
        FSDataOutputStream out = fs.exists(path) ? fs.append(path) : fs.create(path);
        out.write(new byte[bytes]);
        out.hsync();
        return out;
    }
}
