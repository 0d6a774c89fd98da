package belay.burp;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** Keeps a report inside the user's home folder, and off every file that exists. */
final class ReportPath {
    private ReportPath() {}

    /** Resolves a path, which may be relative to the home folder, through links and "..". */
    static Path inside(Path home, String wanted) throws CallFailure {
        try {
            Path path = home.resolve(wanted.startsWith("~/") ? wanted.substring(2) : wanted);
            Path folder = path.getParent();
            Path name = path.getFileName();
            if (folder == null || name == null || !folder.toRealPath().startsWith(home.toRealPath())) {
                throw CallFailure.refused("the report's path is outside your home folder; give one inside it");
            }
            Path real = folder.toRealPath().resolve(name);
            if (!Files.notExists(real, LinkOption.NOFOLLOW_LINKS)) {
                throw CallFailure.refused("the report's path is taken; give the name of a new file");
            }
            return real;
        } catch (IOException | InvalidPathException e) {
            throw CallFailure.refused(
                    "the report's folder does not exist; give one that does, inside your home folder");
        }
    }
}
