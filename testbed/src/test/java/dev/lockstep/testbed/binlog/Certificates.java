package dev.lockstep.testbed.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A CA with a server for 127.0.0.1 and a client, and a stranger who signs for itself. */
public final class Certificates {
  public static final String PASSWORD = "store-secret";

  private final Path directory;
  private final KeyStore all;

  public Certificates(Path directory) throws Exception {
    this.directory = directory;
    generate("ca", "-ext", "bc:c");
    generate("server", "-signer", "ca", "-ext", "san=ip:127.0.0.1");
    generate("client", "-signer", "ca");
    generate("stranger", "-ext", "bc:c");
    all = KeyStore.getInstance(directory.resolve("all.p12").toFile(), PASSWORD.toCharArray());
  }

  public Path certificatePem(String name) throws Exception {
    return pem(name + ".crt", "CERTIFICATE", all.getCertificate(name).getEncoded());
  }

  public Path keyPem(String name) throws Exception {
    return pem(name + ".key", "PRIVATE KEY", all.getKey(name, PASSWORD.toCharArray()).getEncoded());
  }

  public String trustStore(String name, String type) throws Exception {
    KeyStore store = KeyStore.getInstance(type);
    store.load(null, null);
    store.setCertificateEntry(name, all.getCertificate(name));
    return save(store, "trust " + name + "." + type);
  }

  public String keyStore(String name, String type) throws Exception {
    KeyStore store = KeyStore.getInstance(type);
    store.load(null, null);
    char[] password = PASSWORD.toCharArray();
    store.setKeyEntry(name, all.getKey(name, password), password, all.getCertificateChain(name));
    return save(store, "key " + name + "." + type);
  }

  private String save(KeyStore store, String name) throws Exception {
    try (OutputStream out = Files.newOutputStream(directory.resolve(name))) {
      store.store(out, PASSWORD.toCharArray());
    }
    return directory.resolve(name).toString();
  }

  private Path pem(String name, String label, byte[] der) throws Exception {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return Files.writeString(
        directory.resolve(name),
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted(label, body));
  }

  private void generate(String name, String... options) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC"));
    command.addAll(List.of("-alias", name, "-dname", "CN=" + name, "-storepass", PASSWORD));
    command.addAll(List.of("-keystore", directory.resolve("all.p12").toString()));
    command.addAll(List.of(options));
    Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
    List<String> output = keytool.inputReader().lines().toList();
    assertThat(keytool.waitFor()).as("keytool said %s", output).isZero();
  }
}
