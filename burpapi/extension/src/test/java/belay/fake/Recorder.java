package belay.fake;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;

/** Keeps what the extension made Burp do, what it logged, and the rules that it broke. */
final class Recorder {
    private final BlockingQueue<WireRecord> deeds = new LinkedBlockingQueue<>();
    private final BlockingQueue<WireRecord> output = new LinkedBlockingQueue<>();
    private final List<String> violations = new CopyOnWriteArrayList<>();

    static WireRecord deed(String what) {
        return new WireRecord("did").with("what", what);
    }

    void did(WireRecord deed) {
        deeds.add(deed);
    }

    void logged(String where, Object text) {
        output.add(new WireRecord("logged").with("where", where).with("text", text));
        if ("error".equals(where)) {
            System.err.println(text);
        }
    }

    /** Notes a broken rule, and returns the exception to throw. The note stays even if the extension catches that. */
    RuntimeException violation(String text) {
        violations.add(text);
        System.err.println("violation: " + text);
        return new UnsupportedOperationException(text);
    }

    void require(boolean holds, String otherwise) {
        if (!holds) {
            throw violation(otherwise);
        }
    }

    void takeDeeds(List<WireRecord> into) {
        deeds.drainTo(into);
    }

    void takeOutput(List<WireRecord> into) {
        output.drainTo(into);
    }

    List<String> violations() {
        return List.copyOf(violations);
    }
}
