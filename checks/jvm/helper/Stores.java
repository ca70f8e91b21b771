package kwarden;

import static kwarden.Listener.COMMON;
import static kwarden.Reflection.call;
import static kwarden.Reflection.load;
import static kwarden.Reflection.make;

import java.io.File;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import kwarden.Reflection.Refusal;

/** A listener's keystore, truststore and certificates. */
final class Stores {
    private final Listener listener;
    private final String name;
    private final Map<Object, Object> values;

    Stores(Listener listener) {
        this.listener = listener;
        name = listener.name;
        values = listener.values;
    }

    void judge(String clientAuth, boolean isInterBroker, boolean isController)
        throws ReflectiveOperationException, Refusal {
        String path = pathOf("ssl.keystore.location");
        String truststore = pathOf("ssl.truststore.location");
        Answer.file(System.getProperty("javax.net.ssl.trustStore",
            System.getProperty("java.home") + "/lib/security/cacerts"));
        if (listener.hasUnresolved("ssl.") || listener.isSet("ssl.engine.factory.class")
            || listener.isSet("security.providers")) {
            Answer.say("skipped", name, 0, "the stores of the listener " + name + ", which need a plugin");
            return;
        }

        Refusal handshake = null;
        Object factory = null;
        try {
            factory = isInterBroker || isController ? openStores(clientAuth, true) : null;
        } catch (Refusal e) {
            handshake = e;
        }
        try {
            factory = factory == null ? openStores(clientAuth, false) : factory;
        } catch (Refusal e) {
            boolean isOfTrust = e.getMessage().contains(values.get("ssl.truststore.location") + " of type");
            String text = listener.config.hideSecrets(e.getMessage());
            Answer.say("bad_store", name, 0, isOfTrust ? truststore : path, text);
            return;
        }
        describeExpiry(call(factory, "sslEngineFactory"), path);
        if (handshake != null) {
            String text = handshake.getMessage().replaceFirst("^Invalid value (?:[\\w.]+: )?(.*) for configuration .*",
                "$1");
            Answer.say("bad_handshake", name, isInterBroker ? 1 : 0, path, listener.config.hideSecrets(text));
        }
    }

    /**
     * What names no file may be a key, or may have swallowed the line of a password. The answer then depends on the
     * directory in which the file would appear.
     */
    private String pathOf(String key) {
        String path = values.get(key) == null ? "" : values.get(key).toString();
        String shown = new File(path).exists() ? path : listener.config.hideSecrets(path);
        File nearest = new File(path).getAbsoluteFile();
        while (!nearest.exists() && nearest.getParentFile() != null) {
            nearest = nearest.getParentFile();
        }
        Answer.file(shown.equals(path) ? path : nearest.getPath());
        return shown;
    }

    /** With `shakesHands`, Kafka connects a client and a server with these stores, in memory. */
    private Object openStores(String clientAuth, boolean shakesHands) throws ReflectiveOperationException, Refusal {
        Class<?> mode = Reflection.find(COMMON + "network.ConnectionMode");
        Object server = (mode == null ? load(COMMON + "network.Mode") : mode).getField("SERVER").get(null);
        Object factory = make(load(COMMON + "security.ssl.SslFactory"), server, clientAuth, shakesHands);
        call(factory, "configure", new HashMap<>(values));
        return factory;
    }

    /** Names the first to expire of the listener's own certificates and of the trusted ones that signed them. */
    private void describeExpiry(Object engines, String path) throws ReflectiveOperationException, Refusal {
        KeyStore keys = (KeyStore) call(engines, "keystore");
        KeyStore trusted = (KeyStore) call(engines, "truststore");
        X509Certificate first = null;
        String firstPath = path;
        try {
            for (String alias : keys == null ? new ArrayList<String>() : Collections.list(keys.aliases())) {
                Certificate[] chain = keys.getCertificateChain(alias);
                for (Certificate each : chain == null ? new ArrayList<Certificate>() : Arrays.asList(chain)) {
                    X509Certificate own = (X509Certificate) each;
                    X509Certificate issuer = latestIssuer(trusted, own);
                    for (X509Certificate used : issuer == null ? Arrays.asList(own) : Arrays.asList(own, issuer)) {
                        Answer.say("expiry", "", used.getNotAfter().getTime() / 1000, "");
                    }
                    if (first == null || own.getNotAfter().before(first.getNotAfter())) {
                        first = own;
                        firstPath = path;
                    }
                    if (issuer != null && issuer.getNotAfter().before(first.getNotAfter())) {
                        first = issuer;
                        firstPath = pathOf("ssl.truststore.location");
                    }
                }
            }
        } catch (KeyStoreException e) {
            throw new IllegalStateException(e);
        }
        if (first != null) {
            Answer.say("certificate", name, first.getNotAfter().getTime() / 1000, firstPath,
                first.getSubjectX500Principal().getName());
        }
    }

    /** A renewed authority often stands beside its old certificate. */
    private static X509Certificate latestIssuer(KeyStore trusted, X509Certificate signed) throws KeyStoreException {
        X509Certificate latest = null;
        for (String alias : trusted == null ? new ArrayList<String>() : Collections.list(trusted.aliases())) {
            X509Certificate each = (X509Certificate) trusted.getCertificate(alias);
            if (each != null && each.getSubjectX500Principal().equals(signed.getIssuerX500Principal())
                && (latest == null || each.getNotAfter().after(latest.getNotAfter()))) {
                latest = each;
            }
        }
        return latest;
    }
}
