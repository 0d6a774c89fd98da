package belay.fake;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The fake Burp in a process of its own, started as belay's Go tests start it. */
final class RunningBurp implements Closeable {
    private final Process process;
    private final DataInputStream answers;
    private final WireRecord ready;
    private final Path home;

    private RunningBurp(Process process, DataInputStream answers, WireRecord ready, Path home) {
        this.process = process;
        this.answers = answers;
        this.ready = ready;
        this.home = home;
    }

    /** Everything that it writes is inside the home folder. */
    static RunningBurp start(Path home, String projectFile, String... edition) throws IOException {
        return start(home, "100m", projectFile, List.of(edition));
    }

    static RunningBurp startWithHeap(Path home, String heap) throws IOException {
        return start(home, heap, "project", List.of());
    }

    private static RunningBurp start(Path home, String heap, String projectFile, List<String> edition)
            throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heap,
                "-XX:TieredStopAtLevel=1",
                "-Djava.awt.headless=true",
                "-Duser.home=" + home,
                "-cp",
                "target/test-classes" + File.pathSeparator + "target/test-lib/*",
                FakeBurp.class.getName(),
                "target/belay-burp.jar",
                home.resolve(projectFile).toString()));
        command.addAll(edition);
        Path errors = home.resolve("stderr");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.appendTo(errors.toFile()));
        builder.environment().put("BELAY_HOME", home.resolve("belay").toString());
        Process process = builder.start();
        DataInputStream answers = new DataInputStream(process.getInputStream());
        try {
            return new RunningBurp(process, answers, WireRecord.read(answers), home);
        } catch (EOFException e) {
            throw new IOException("the fake did not start: " + Files.readString(errors), e);
        }
    }

    WireRecord ready() {
        return ready;
    }

    Path links() {
        return home.resolve("belay").resolve("links");
    }

    /** Returns a client for the line that the extension's settings show. */
    Client client() throws IOException {
        return Client.of(tell("settings").text("line"));
    }

    WireRecord tell(String command) throws IOException {
        return tell(new WireRecord(command));
    }

    /** Gives a command that must succeed, and returns its closing record. */
    WireRecord tell(WireRecord command) throws IOException {
        return ask(command).done();
    }

    Answer ask(WireRecord command) throws IOException {
        process.getOutputStream().write(command.encode());
        process.getOutputStream().flush();
        return Answer.read(answers);
    }

    List<WireRecord> deeds() throws IOException {
        return ask(new WireRecord("log")).records();
    }

    /** Returns what the extension has logged since the last time, each entry after the name of its log. */
    String output() throws IOException {
        return ask(new WireRecord("output")).records().stream()
                .map(entry -> entry.text("where") + ": " + entry.text("text") + "\n")
                .collect(Collectors.joining());
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Ends the fake, and fails if the extension broke one of its rules. */
    @Override
    public void close() throws IOException {
        try {
            if (process.isAlive()) {
                assertEquals(List.of(), tell("stats").texts("violation"));
            }
        } finally {
            kill();
        }
    }
}
