package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.ui.contextmenu.ContextMenuEvent;
import burp.api.montoya.ui.contextmenu.ContextMenuItemsProvider;
import burp.api.montoya.ui.contextmenu.MessageEditorHttpRequestResponse;
import burp.api.montoya.ui.hotkey.HotKey;
import java.awt.Component;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.swing.JMenuItem;

/** The menu item and hot key that put the tester's selection into the journal. */
final class SendToBelay implements ContextMenuItemsProvider {
    private static final String NAME = "Send to belay";
    /** Burp has Ctrl+B and Ctrl+Shift+B for Base64. */
    private static final String HOT_KEY = "Ctrl+Alt+B";

    private static final int MAX_QUEUED = 64;

    private final MontoyaApi api;
    private final Journal journal;
    private final News news;
    private final ErrorLog log;
    private final ExecutorService copier;

    SendToBelay(MontoyaApi api, Journal journal, News news, ErrorLog log) {
        this.api = api;
        this.journal = journal;
        this.news = news;
        this.log = log;
        this.copier = new ThreadPoolExecutor(
                0, 1, 1, TimeUnit.SECONDS, new ArrayBlockingQueue<>(MAX_QUEUED), work -> log.thread("selection", work));
    }

    void registerMenuItem() {
        api.userInterface().registerContextMenuItemsProvider(this);
    }

    /** With no context named, the key works in editors and in every table that supports hot keys. */
    void registerHotKey() {
        api.userInterface()
                .registerHotKeyHandler(
                        HotKey.hotKey(NAME, HOT_KEY),
                        event -> defer(
                                selection(event.messageEditorRequestResponse(), event::selectedRequestResponses)));
    }

    void stop() {
        copier.shutdownNow();
    }

    @Override
    public List<Component> provideMenuItems(ContextMenuEvent event) {
        List<HttpRequestResponse> selection =
                selection(event.messageEditorRequestResponse(), event::selectedRequestResponses);
        if (selection.isEmpty()) {
            return List.of();
        }
        JMenuItem item = new JMenuItem(NAME);
        item.addActionListener(click -> defer(selection));
        return List.of(item);
    }

    private static List<HttpRequestResponse> selection(
            Optional<MessageEditorHttpRequestResponse> editor, Supplier<List<HttpRequestResponse>> rows) {
        return editor.map(shown -> List.of(shown.requestResponse())).orElseGet(rows);
    }

    /** Burp calls on the event thread, which must not wait for bodies to be read. */
    private void defer(List<HttpRequestResponse> selection) {
        log.attempt("queueing a selection", () -> copier.execute(() -> copy(selection)));
    }

    private void copy(List<HttpRequestResponse> selection) {
        ItemReader reader = new ItemReader(log);
        for (HttpRequestResponse pair : selection) {
            if (Thread.currentThread().isInterrupted()) {
                return;
            }
            journal.add(reader.pair(Journal.entry("selection"), pair));
        }
        if (!selection.isEmpty() && !news.isWatched()) {
            api.logging().raiseInfoEvent("No belay is connected. Start belay, and it fetches the selection.");
        }
    }
}
