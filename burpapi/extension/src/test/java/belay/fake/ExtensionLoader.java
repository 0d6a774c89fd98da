package belay.fake;

import burp.api.montoya.BurpExtension;
import burp.api.montoya.EnhancedCapability;
import burp.api.montoya.MontoyaApi;
import burp.api.montoya.extension.ExtensionUnloadingHandler;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Loads a JAR as Burp does: in a class loader of its own, which sees Java and Montoya and nothing else. */
final class ExtensionLoader {
    private final Path jar;
    private final Handlers handlers;
    private Optional<URLClassLoader> loaded = Optional.empty();

    ExtensionLoader(Path jar, Handlers handlers) {
        this.jar = jar;
        this.handlers = handlers;
    }

    /** Returns the capabilities that the extension asks for. */
    Set<EnhancedCapability> load(MontoyaApi api) throws IOException, ReflectiveOperationException {
        if (loaded.isPresent()) {
            throw new IllegalStateException("the extension is loaded already");
        }
        URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, new MontoyaOnly());
        loaded = Optional.of(loader);
        BurpExtension extension = entryPoint(loader).getConstructor().newInstance();
        extension.initialize(api);
        handlers.start();
        return extension.enhancedCapabilities();
    }

    void unload() throws IOException {
        URLClassLoader loader = loaded.orElseThrow(() -> new IllegalStateException("the extension is not loaded"));
        handlers.of(ExtensionUnloadingHandler.class).forEach(ExtensionUnloadingHandler::extensionUnloaded);
        handlers.clear();
        loaded = Optional.empty();
        loader.close();
    }

    private Class<? extends BurpExtension> entryPoint(ClassLoader loader) throws IOException, ClassNotFoundException {
        try (JarFile file = new JarFile(jar.toFile())) {
            for (JarEntry entry : Collections.list(file.entries())) {
                if (entry.getName().endsWith(".class")) {
                    Class<?> type =
                            Class.forName(entry.getName().replace(".class", "").replace('/', '.'), false, loader);
                    if (BurpExtension.class.isAssignableFrom(type) && Modifier.isPublic(type.getModifiers())) {
                        return type.asSubclass(BurpExtension.class);
                    }
                }
            }
        }
        throw new ClassNotFoundException("the JAR has no public BurpExtension");
    }

    private static final class MontoyaOnly extends ClassLoader {
        MontoyaOnly() {
            super(getPlatformClassLoader());
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!name.startsWith("burp.")) {
                throw new ClassNotFoundException(name);
            }
            return MontoyaApi.class.getClassLoader().loadClass(name);
        }
    }
}
