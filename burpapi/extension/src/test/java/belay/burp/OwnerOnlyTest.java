package belay.burp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.UserPrincipal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OwnerOnlyTest {
    @Test
    void onWindowsTheAccessListNamesOnlyTheUser() throws IOException {
        try (FileSystem disk = windows("acl")) {
            Path folder = disk.getPath("C:", "belay", "links");
            OwnerOnly.write(folder, "1.link", "text");
            Path file = folder.resolve("1.link");
            assertEquals("text", Files.readString(file));
            for (Path path : List.of(folder, file)) {
                assertEquals(
                        List.of(System.getProperty("user.name")),
                        accessList(path).getAcl().stream()
                                .map(entry -> entry.principal().getName())
                                .toList());
            }
            assertTrue(OwnerOnly.holdsFor(file));

            List<AclEntry> entries = new ArrayList<>(accessList(file).getAcl());
            UserPrincipal everyone = disk.getUserPrincipalLookupService().lookupPrincipalByGroupName("Everyone");
            entries.add(
                    AclEntry.newBuilder(entries.get(0)).setPrincipal(everyone).build());
            accessList(file).setAcl(entries);
            assertFalse(OwnerOnly.holdsFor(file));
        }
    }

    @Test
    void aDiskThatKeepsNoSecretsGetsNoFile() throws IOException {
        try (FileSystem disk = windows("basic")) {
            Path folder = disk.getPath("C:", "links");
            assertThrows(IOException.class, () -> OwnerOnly.write(folder, "1.link", "text"));
            try (Stream<Path> files = Files.list(folder)) {
                assertEquals(0, files.count());
            }
        }
    }

    private static FileSystem windows(String attributes) {
        return Jimfs.newFileSystem(Configuration.windows().toBuilder()
                .setAttributeViews(attributes)
                .build());
    }

    private static AclFileAttributeView accessList(Path path) {
        return Files.getFileAttributeView(path, AclFileAttributeView.class);
    }
}
