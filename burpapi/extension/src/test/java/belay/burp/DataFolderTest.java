package belay.burp;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DataFolderTest {
    @ParameterizedTest
    @CsvSource({
        "Linux,      OTHER,         x,        /home/u/.local/share/belay",
        "Linux,      XDG_DATA_HOME, /data,    /data/belay",
        "Linux,      XDG_DATA_HOME, relative, /home/u/.local/share/belay",
        "Linux,      HOME,          '',       /java/.local/share/belay",
        "Linux,      BELAY_HOME,    '',       /home/u/.local/share/belay",
        "Linux,      BELAY_HOME,    /a/../b,  /b",
        "Linux,      BELAY_HOME,    ~/b,      /home/u/b",
        "Linux,      BELAY_HOME,    ~,        /home/u",
        "Mac OS X,   XDG_DATA_HOME, /data,    /home/u/Library/Application Support/belay",
        "Windows 11, LOCALAPPDATA,  /local,   /local/belay",
        "Windows 11, OTHER,         x,        /users/u/AppData/Local/belay",
        "Windows 11, BELAY_HOME,    ~/b,      /users/u/b",
    })
    void isWhereBelayLooks(String system, String variable, String value, Path wanted) {
        Map<String, String> environment = new HashMap<>(Map.of("HOME", "/home/u", "USERPROFILE", "/users/u"));
        environment.put(variable, value);
        assertEquals(wanted, DataFolder.locate(system, environment, "/java"));
    }
}
