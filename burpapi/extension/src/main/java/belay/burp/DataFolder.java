package belay.burp;

import java.nio.file.Path;
import java.util.Map;

/** Finds belay's data folder. It must agree with config/paths.go. */
final class DataFolder {
    private DataFolder() {}

    /** The home folder is the environment's, as it is for Go, and Java's own only where that names none. */
    static Path locate(String system, Map<String, String> environment, String javaHome) {
        boolean windows = system.startsWith("Windows");
        String named = environment.getOrDefault(windows ? "USERPROFILE" : "HOME", "");
        String home = named.isEmpty() ? javaHome : named;

        String chosen = environment.getOrDefault("BELAY_HOME", "");
        if (!chosen.isEmpty()) {
            boolean inHome = "~".equals(chosen) || chosen.startsWith("~/") || windows && chosen.startsWith("~\\");
            return Path.of(inHome ? home + chosen.substring(1) : chosen)
                    .toAbsolutePath()
                    .normalize();
        }
        if (windows) {
            String local = environment.getOrDefault("LOCALAPPDATA", "");
            return local.isEmpty() ? Path.of(home, "AppData", "Local", "belay") : Path.of(local, "belay");
        }
        if (system.startsWith("Mac")) {
            return Path.of(home, "Library", "Application Support", "belay");
        }
        String data = environment.getOrDefault("XDG_DATA_HOME", "");
        return data.startsWith("/") ? Path.of(data, "belay") : Path.of(home, ".local", "share", "belay");
    }
}
