package belay.fake;

import burp.api.montoya.core.Registration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** What the extension has registered. As in Burp, none of it is called until initialize has returned. */
final class Handlers {
    private record Entry(Class<?> type, Object handler) {}

    private final List<Entry> entries = new CopyOnWriteArrayList<>();
    private final Strict strict;
    private volatile boolean started;

    Handlers(Strict strict) {
        this.strict = strict;
    }

    /** Fakes a method that registers its last argument. */
    Function<Object[], Object> registering(Class<?> type) {
        return arguments -> {
            entries.add(new Entry(type, arguments[arguments.length - 1]));
            return strict.fake(Registration.class).build();
        };
    }

    <T> List<T> of(Class<T> type) {
        return entries.stream()
                .filter(entry -> started && entry.type() == type)
                .map(entry -> type.cast(entry.handler()))
                .toList();
    }

    void start() {
        started = true;
    }

    void clear() {
        started = false;
        entries.clear();
    }
}
