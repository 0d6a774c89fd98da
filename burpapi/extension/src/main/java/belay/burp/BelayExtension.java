package belay.burp;

import burp.api.montoya.BurpExtension;
import burp.api.montoya.EnhancedCapability;
import burp.api.montoya.MontoyaApi;
import burp.api.montoya.proxy.ProxyHttpRequestResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Set;

/** The class that Burp loads. It puts the parts together, and takes them apart when Burp unloads the extension. */
public final class BelayExtension implements BurpExtension {
    @Override
    public Set<EnhancedCapability> enhancedCapabilities() {
        return Set.of(EnhancedCapability.AI_FEATURES);
    }

    @Override
    public void initialize(MontoyaApi api) {
        // Burp files what it stores for an extension under this name, so it must never change.
        api.extension().setName("belay");
        requireRowNumbers();
        ErrorLog log = new ErrorLog(api.logging());
        News news = new News();
        Journal journal = new Journal(api, news);
        SendWitness witness = new SendWitness();

        ProxySignals signals = new ProxySignals(news);
        api.proxy().registerRequestHandler(signals);
        api.proxy().registerResponseHandler(signals);
        api.proxy().registerWebSocketCreationHandler(new SocketSignals(news));
        api.http().registerHttpHandler(new ToolTraffic(journal, witness, log));
        api.scope().registerScopeChangeHandler(change -> news.announce(News.Topic.SCOPE));

        Dispatcher dispatcher = new Dispatcher(new Hello(api, log), Calls.all(api, news, journal, witness, log), log);
        SendToBelay sendToBelay = new SendToBelay(api, journal, news, log);
        Listener listener = listen(dispatcher, log);
        api.extension().registerUnloadingHandler(() -> {
            listener.stop();
            dispatcher.stop();
            sendToBelay.stop();
        });

        log.attempt("adding the menu item", sendToBelay::registerMenuItem);
        log.attempt("adding the hot key", sendToBelay::registerHotKey);
        log.attempt("adding the settings", () -> LinkPanel.register(api.userInterface(), listener.link()));
        api.logging().logToOutput("Ready on " + listener.link() + ". Start belay, and it connects by itself.");
    }

    private static void requireRowNumbers() {
        try {
            ProxyHttpRequestResponse.class.getMethod("id");
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException("belay needs Burp 2025.10 or later; update Burp", e);
        }
    }

    private static Listener listen(Dispatcher dispatcher, ErrorLog log) {
        Path data = DataFolder.locate(System.getProperty("os.name"), System.getenv(), System.getProperty("user.home"));
        try {
            return Listener.start(new LinkFiles(data.resolve("links"), log).claim(), dispatcher::accept, log);
        } catch (IOException e) {
            throw new UncheckedIOException("belay cannot listen on 127.0.0.1; let Burp do so in your firewall", e);
        }
    }
}
