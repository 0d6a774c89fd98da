package belay.fake;

import static belay.fake.Samples.eventually;
import static belay.fake.Samples.record;
import static belay.fake.Samples.request;
import static belay.fake.Samples.target;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SizeIT {
    private static final int MIB = 1 << 20;

    @Test
    void aHundredThousandRowsFitInAHundredMegabytesOfHeap(@TempDir Path home) throws IOException {
        int count = 100_000;
        int page = 5000;
        try (OutputStream project = new BufferedOutputStream(Files.newOutputStream(home.resolve("project")))) {
            WireRecord pair = request("").with("response", new byte[1200]);
            for (int id = 1; id <= count; id++) {
                project.write(target("row")
                        .with("id", id)
                        .withFrom(pair, "request", "response")
                        .encode());
            }
        }
        try (RunningBurp burp = RunningBurp.start(home, "project")) {
            Client belay = burp.client();
            List<String> ids = belay.call("index").column("id");
            assertEquals(count, ids.size());
            for (int from = 0; from < count; from += page) {
                WireRecord call = record("rows");
                ids.subList(from, from + page).forEach(id -> call.with("id", id));
                Answer rows = belay.call(call);
                assertEquals(call.texts("id"), rows.column("id"));
                assertTrue(rows.records().stream().allMatch(row -> row.bytes("response").length == 1200));
            }
        }
    }

    @Test
    void whatIsTooLargeIsCutRefusedOrMadeToWait(@TempDir Path home) throws Exception {
        try (RunningBurp burp = RunningBurp.startWithHeap(home, "500m")) {
            Client belay = burp.client();
            burp.tell(request("row").with("response", new byte[64 * MIB + 1]).with("quiet", true));
            WireRecord row = belay.call(record("rows").with("id", 1)).only();
            assertEquals(64 << 10, row.bytes("response").length);
            assertTrue(row.has("responseCut") && !row.has("requestCut"));

            byte[] large = new byte[41 * MIB];
            assertEquals(
                    "refused",
                    belay.call(record("comparer").with("item", large).with("item", large))
                            .reason());

            WireRecord call = record("index").with("padding", large);
            try (Client.Session stalled = belay.greet()) {
                stalled.socket().getOutputStream().write(call.encode(), 0, large.length);
                assertEquals("busy", belay.call(call).reason());
                belay.call("index").done();
            }
            eventually(
                    "the memory is given back", () -> belay.call(call).reason().isEmpty());
        }
    }
}
