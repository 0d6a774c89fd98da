package belay.burp;

import java.io.DataOutputStream;
import java.io.IOException;

/** The stream of records that answers one call. */
final class Answer {
    private final Reply done = new Reply("done");
    private final Connection connection;
    private final DataOutputStream out;

    Answer(Connection connection) {
        this.connection = connection;
        this.out = new DataOutputStream(connection.output());
    }

    void write(Reply reply) throws IOException {
        reply.writeTo(out);
    }

    void flush() throws IOException {
        out.flush();
    }

    /** Returns the record that will close the answer if the call succeeds. */
    Reply done() {
        return done;
    }

    Connection connection() {
        return connection;
    }
}
