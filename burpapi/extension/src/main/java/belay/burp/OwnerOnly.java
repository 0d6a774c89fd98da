package belay.burp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclEntryPermission;
import java.nio.file.attribute.AclEntryType;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Files that only the user can read: by their mode, or on Windows by their access list. */
final class OwnerOnly {
    private static final Set<PosixFilePermission> FOLDER = Set.copyOf(PosixFilePermissions.fromString("rwx------"));
    private static final Set<PosixFilePermission> FILE = Set.copyOf(PosixFilePermissions.fromString("rw-------"));

    private OwnerOnly() {}

    /** Puts a whole file in place at once. Its text is never readable by anyone else. */
    static void write(Path folder, String name, String text) throws IOException {
        Path draft;
        if (hasModes(folder)) {
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(FOLDER));
            }
            Files.setPosixFilePermissions(folder, FOLDER);
            draft = Files.createTempFile(folder, "new", ".tmp", PosixFilePermissions.asFileAttribute(FILE));
        } else {
            restrict(Files.createDirectories(folder));
            draft = Files.createTempFile(folder, "new", ".tmp");
        }
        try {
            if (!hasModes(draft)) {
                restrict(draft);
            }
            Files.writeString(draft, text, US_ASCII);
            Files.move(draft, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    static boolean holdsFor(Path file) throws IOException {
        if (hasModes(file)) {
            return FOLDER.containsAll(Files.getPosixFilePermissions(file));
        }
        UserPrincipal user = user(file);
        return accessList(file).getAcl().stream()
                .allMatch(entry ->
                        entry.type() != AclEntryType.ALLOW || entry.principal().equals(user));
    }

    private static boolean hasModes(Path path) {
        return path.getFileSystem().supportedFileAttributeViews().contains("posix");
    }

    private static void restrict(Path path) throws IOException {
        AclEntry entry = AclEntry.newBuilder()
                .setType(AclEntryType.ALLOW)
                .setPrincipal(user(path))
                .setPermissions(EnumSet.allOf(AclEntryPermission.class))
                .build();
        accessList(path).setAcl(List.of(entry));
    }

    private static AclFileAttributeView accessList(Path path) throws IOException {
        AclFileAttributeView view = Files.getFileAttributeView(path, AclFileAttributeView.class);
        if (view == null) {
            throw new IOException("this disk cannot keep a file from other users");
        }
        return view;
    }

    /** Asks by name first, since what an elevated Burp creates is owned by the administrators and not the user. */
    private static UserPrincipal user(Path path) throws IOException {
        try {
            return path.getFileSystem()
                    .getUserPrincipalLookupService()
                    .lookupPrincipalByName(System.getProperty("user.name"));
        } catch (UserPrincipalNotFoundException e) {
            return Files.getOwner(path);
        }
    }
}
