package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Layout;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.Test;

class RequestHandlerTest {
  @Test
  void aSinksShapeIsKnownBeforeTheFirstSchemaRecordLetsChunksBeRead() {
    SinkShapes shapes = new SinkShapes(InstantSource.system());
    RequestHandler handler = new RequestHandler(new SchemaCache(), null, null, shapes);
    Shape shape = Shape.parse(ColumnFilter.NONE, "shop.orders: parent = 7");
    Request request = new Request("sink", 0, false, List.of()).with(shape);

    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> handler.serveOnceAnnounced(request))
        .isInstanceOf(InterruptedException.class);

    assertThat(shapes.of(Layout.of(Tables.table("orders")))).hasSize(1);
  }
}
