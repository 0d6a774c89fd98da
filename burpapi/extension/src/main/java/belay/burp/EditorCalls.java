package belay.burp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import burp.api.montoya.MontoyaApi;
import java.awt.Component;
import java.awt.KeyboardFocusManager;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.swing.JTextArea;
import javax.swing.SwingUtilities;

/** Reads and writes the editor that has the focus. Burp's editors show each byte as one Latin-1 character. */
final class EditorCalls {
    private static final long PATIENCE_SECONDS = 10;

    private final MontoyaApi api;

    EditorCalls(MontoyaApi api) {
        this.api = api;
    }

    void get(Call call, Answer answer) throws IOException, CallFailure {
        String text = onEventThread(() -> focused().getText());
        // Other text areas, such as that for notes, can hold any character.
        answer.done().bytes("text", text.getBytes(ISO_8859_1.newEncoder().canEncode(text) ? ISO_8859_1 : UTF_8));
    }

    void set(Call call, Answer answer) throws IOException, CallFailure {
        String text = new String(call.bytes("text"), ISO_8859_1);
        onEventThread(() -> {
            JTextArea editor = focused();
            if (!editor.isEditable()) {
                throw CallFailure.refused(
                        "this editor is read-only; click into one that you can type in, such as Repeater's");
            }
            editor.setText(text);
            return text;
        });
    }

    private JTextArea focused() throws CallFailure {
        Component owner = KeyboardFocusManager.getCurrentKeyboardFocusManager().getPermanentFocusOwner();
        if (owner instanceof JTextArea editor
                && SwingUtilities.isDescendingFrom(
                        editor, api.userInterface().swingUtils().suiteFrame())) {
            return editor;
        }
        throw CallFailure.refused("no editor has the focus; click into a message in Burp's main window");
    }

    private static String onEventThread(Callable<String> work) throws IOException, CallFailure {
        FutureTask<String> task = new FutureTask<>(work);
        SwingUtilities.invokeLater(task);
        try {
            return task.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof CallFailure failure) {
                throw failure;
            }
            throw new IllegalStateException("the editor failed", e);
        } catch (TimeoutException e) {
            throw new IllegalStateException("Burp's window does not respond", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the extension is being unloaded", e);
        } finally {
            // Work that has not started must not surprise the tester later.
            task.cancel(false);
        }
    }
}
