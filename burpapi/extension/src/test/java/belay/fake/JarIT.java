package belay.fake;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class JarIT {
    private static final String JAR = "target/belay-burp.jar";

    @Test
    void needsOnlyTheModulesThatBurpsJavaIsKnownToHave() {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text, true);
        int status = ToolProvider.findFirst("jdeps")
                .orElseThrow()
                .run(out, out, "-summary", "--class-path", "target/test-lib/montoya-api.jar", JAR);
        assertEquals(0, status, text::toString);
        Set<String> needed = text.toString()
                .lines()
                .map(line -> line.replaceAll(".*(-> |[/\\\\])", ""))
                .collect(Collectors.toSet());
        assertEquals(Set.of("java.base", "java.desktop", "montoya-api.jar"), needed);
    }

    @Test
    void holdsOnlyItsOwnClassesAndNothingOfTheBuild() throws IOException {
        try (JarFile jar = new JarFile(JAR)) {
            List<String> others = jar.stream()
                    .filter(entry -> !entry.isDirectory())
                    .map(JarEntry::getName)
                    .filter(name -> !name.matches("belay/burp/[\\w$]+\\.class"))
                    .toList();
            assertEquals(List.of(JarFile.MANIFEST_NAME), others);
            assertEquals(
                    "[Manifest-Version]",
                    jar.getManifest().getMainAttributes().keySet().toString());
            assertEquals(1, jar.stream().map(JarEntry::getTime).distinct().count());
        }
    }
}
