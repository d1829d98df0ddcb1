package dev.lockstep.avro;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A registry on loopback that holds given schemas, with ids from 1, and takes no others. */
final class FakeRegistry implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  final List<Headers> requests = new CopyOnWriteArrayList<>();
  private final List<String> schemas;
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  FakeRegistry(List<String> schemas) throws IOException {
    this.schemas = schemas;
    server.createContext("/", this::answer);
    server.start();
  }

  AvroConverter converter(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(settings);
    all.put(AvroConfig.URL, "http://127.0.0.1:" + server.getAddress().getPort());
    AvroConverter converter = new AvroConverter();
    converter.configure(all, false);
    return converter;
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      requests.add(exchange.getRequestHeaders());
      int id =
          exchange.getRequestMethod().equals("GET")
              ? Integer.parseInt(exchange.getRequestURI().getPath().replace("/schemas/ids/", ""))
              : schemas.indexOf(JSON.readTree(exchange.getRequestBody()).path("schema").asText())
                  + 1;
      exchange.sendResponseHeaders(id == 0 ? 409 : 200, 0);
      JSON.writeValue(
          exchange.getResponseBody(),
          id == 0
              ? Map.of("message", "not one of the known schemas")
              : Map.of("id", id, "schema", schemas.get(id - 1)));
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
