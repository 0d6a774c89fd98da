package belay.fake;

import static belay.fake.Samples.assertPair;
import static belay.fake.Samples.eventually;
import static belay.fake.Samples.pair;
import static belay.fake.Samples.record;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinkFileIT extends WithBurp {
    @AfterEach
    void loadAnew() throws IOException {
        reload();
    }

    @Test
    void onlyTheUserCanReadIt() throws IOException {
        assertEquals(belay(), Client.of(Files.readString(file()).strip()));
        assertEquals("rw-------", mode(file()));
        assertEquals("rwx------", mode(burp().links()));
        assertEquals("rwx------", mode(home().resolve("belay")));
        assertEquals("Copy", burp().tell("settings").text("button"));
        try (Stream<Path> files = Files.list(burp().links())) {
            assertTrue(files.allMatch(file -> file.toString().endsWith(".link")));
        }
    }

    @Test
    void aPastedLineOutlastsUnloadingWhichLeavesNothingRunning() throws Exception {
        Client pasted = belay();
        String instance = pasted.hello().text("instance");
        try (Client.Session watch = pasted.greet().send(record("watch"));
                Client.Session idle = pasted.greet()) {
            watch.next();
            burp().tell(record("select").with("id", burp().tell(pair("row")).number("id")));
            burp().tell("unload");
            assertThrows(EOFException.class, watch::answer);
            assertThrows(EOFException.class, idle::next);
        }
        eventually("no thread is left", () -> burp().tell("stats").number("threads") == 0);
        assertThrows(ConnectException.class, pasted::connect);

        burp().tell("load");
        assertNotEquals(instance, pasted.hello().text("instance"));
        String output = burp().output();
        assertTrue(output.contains("name: belay\n"), output);
        assertFalse(output.contains("error: ") || output.contains(pasted.token()), output);
    }

    @Test
    void aSecondBurpHasItsOwnAndKeepsItThroughAKill() throws IOException {
        Client second;
        String project;
        try (RunningBurp other = RunningBurp.start(home(), "other")) {
            second = other.client();
            project = other.ready().text("project");
            other.tell(pair("row"));
            other.kill();
        }
        assertNotEquals(belay().token(), second.token());
        try (RunningBurp again = RunningBurp.start(home(), "other")) {
            assertEquals(second, again.client());
            assertEquals(project, second.hello().text("project"));
            assertPair(second.call(record("rows").with("id", 1)).only());
        }
        Files.delete(burp().links().resolve(second.port() + ".link"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"group", "world", "empty", "cut", "binary", "renamed", "symlink"})
    void aFileThatCannotBeTrustedIsNotReused(String fault) throws IOException {
        Client old = belay();
        Path file = file();
        burp().tell("unload");
        Path left = switch (fault) {
            case "group" -> Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r-----"));
            case "world" -> Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw----r--"));
            case "empty" -> Files.writeString(file, "");
            case "cut" -> Files.writeString(file, Files.readString(file).substring(0, 40));
            case "binary" -> Files.write(file, new byte[] {-1, -2, 0});
            case "renamed" -> Files.move(file, file.resolveSibling("1.link"));
            default -> Files.createSymbolicLink(file, Files.move(file, home().resolve("elsewhere")));
        };
        burp().tell("load");
        assertNotEquals(old.token(), belay().token());
        assertEquals(belay(), Client.of(Files.readString(file()).strip()));
        if (!left.equals(file())) {
            Files.delete(left);
        }
    }

    @Test
    void withNowhereToWriteThePastedLineStillWorks() throws IOException {
        burp().tell("unload");
        Path aside = Files.move(burp().links(), home().resolve("aside"));
        Files.createFile(burp().links());
        burp().tell("load");
        assertEquals("hello", belay().hello().kind());
        String output = burp().output();
        assertTrue(output.contains("belay link") && !output.contains(belay().token()), output);
        Files.delete(burp().links());
        Files.move(aside, burp().links());
    }

    @ParameterizedTest
    @ValueSource(strings = {"registerHotKeyHandler", "registerSettingsPanel", "registerContextMenuItemsProvider"})
    void itLoadsThoughPartOfTheWindowFails(String call) throws IOException {
        Client client = belay();
        burp().tell("unload");
        burp().tell(record("break").with("call", "UserInterface." + call));
        burp().tell("load");
        client.call("index").done();
        assertTrue(burp().output().contains("error: Failed while adding"));
    }

    private Path file() throws IOException {
        return burp().links().resolve(belay().port() + ".link");
    }

    private static String mode(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }
}
