package belay.fake;

import java.lang.reflect.InvocationHandler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;

/** Makes fakes that throw on every call that they were not given, and counts the calls. */
final class Strict {
    /** What a behaviour returns for a call that it does not know. */
    static final Object UNFAKED = new Object();

    interface Behaviour {
        Object answer(String method, Object[] arguments);
    }

    private final LongAdder calls = new LongAdder();
    private final Set<String> broken = ConcurrentHashMap.newKeySet();
    private final Recorder recorder;

    Strict(Recorder recorder) {
        this.recorder = recorder;
    }

    long calls() {
        return calls.sum();
    }

    /** Makes these calls throw, in place of those broken before. Each is named like "Proxy.history". */
    void breakOnly(List<String> names) {
        broken.clear();
        broken.addAll(names);
    }

    <T> T fake(Class<T> type, Behaviour behaviour) {
        InvocationHandler handler = (self, method, arguments) -> {
            calls.increment();
            String name = method.getName();
            if (!broken.isEmpty() && broken.contains(type.getSimpleName() + "." + name)) {
                throw new IllegalStateException("broken on purpose, and quoting traffic");
            }
            Object result = behaviour.answer(name, arguments);
            if (result == UNFAKED) {
                throw recorder.violation(type.getSimpleName() + "." + name + " is not faked");
            }
            return result;
        };
        return type.cast(
                java.lang.reflect.Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    <T> Builder<T> fake(Class<T> type) {
        return new Builder<>(this, type);
    }

    /** Collects a fake's methods by name. */
    static final class Builder<T> {
        private final Map<String, Function<Object[], Object>> methods = new HashMap<>();
        private final Strict strict;
        private final Class<T> type;

        private Builder(Strict strict, Class<T> type) {
            this.strict = strict;
            this.type = type;
        }

        Builder<T> gives(String method, Object value) {
            return answers(method, arguments -> value);
        }

        Builder<T> answers(String method, Function<Object[], Object> answer) {
            methods.put(method, answer);
            return this;
        }

        Builder<T> does(String method, Consumer<Object[]> action) {
            return answers(method, arguments -> {
                action.accept(arguments);
                return null;
            });
        }

        T build() {
            return strict.fake(
                    type,
                    (method, arguments) ->
                            methods.containsKey(method) ? methods.get(method).apply(arguments) : UNFAKED);
        }
    }
}
