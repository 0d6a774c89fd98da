package belay.fake;

import static belay.fake.Samples.record;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Gives a class of tests one fake Burp, and each test an empty history. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class WithBurp {
    private final AtomicReference<RunningBurp> running = new AtomicReference<>();
    private final AtomicReference<Path> home = new AtomicReference<>();

    @BeforeAll
    void start(@TempDir Path folder) throws IOException {
        home.set(Files.createDirectory(folder.resolve("home")));
        running.set(RunningBurp.start(home(), "project"));
    }

    @AfterEach
    void reset() throws IOException {
        for (String command : List.of("break", "session_rule", "log", "output")) {
            burp().tell(command);
        }
        burp().tell(record("clear").with("restartIds", true));
    }

    @AfterAll
    void stop() throws IOException {
        burp().close();
    }

    void reload() throws IOException {
        for (String command : List.of("break", "unload", "load")) {
            burp().tell(command);
        }
    }

    RunningBurp burp() {
        return running.get();
    }

    Path home() {
        return home.get();
    }

    Client belay() throws IOException {
        return burp().client();
    }

    /** Makes a call that must be refused with nothing done, and returns the reason's text. */
    String refused(WireRecord call) throws IOException {
        Answer answer = belay().call(call);
        assertEquals("refused", answer.reason(), call::kind);
        assertEquals(List.of(), burp().deeds());
        return answer.closing().text("text");
    }

    /** Makes a call that must make Burp do one thing, and returns that. */
    WireRecord deedOf(WireRecord call) throws IOException {
        belay().call(call).done();
        WireRecord deed = burp().ask(record("log")).only();
        assertEquals(call.kind(), deed.text("what"));
        return deed;
    }
}
