package belay.fake;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The records that answer a call or a command, and the one that closes them. */
record Answer(List<WireRecord> all, WireRecord closing) {
    static Answer read(DataInputStream in) throws IOException {
        List<WireRecord> records = new ArrayList<>();
        WireRecord next = WireRecord.read(in);
        while (!"done".equals(next.kind()) && !"failed".equals(next.kind())) {
            records.add(next);
            next = WireRecord.read(in);
        }
        return new Answer(records, next);
    }

    WireRecord done() {
        assertEquals("done", closing.kind(), closing::toString);
        return closing;
    }

    List<WireRecord> records() {
        done();
        return all;
    }

    WireRecord only() {
        assertEquals(1, records().size(), all::toString);
        return all.get(0);
    }

    /** Returns one field of each record. */
    List<String> column(String name) {
        return records().stream().map(one -> one.text(name)).toList();
    }

    /** Returns why it failed, or nothing if it did not. */
    String reason() {
        return closing.text("reason");
    }
}
