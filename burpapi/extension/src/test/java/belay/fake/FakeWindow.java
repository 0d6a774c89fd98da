package belay.fake;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.ui.UserInterface;
import burp.api.montoya.ui.contextmenu.ContextMenuEvent;
import burp.api.montoya.ui.contextmenu.ContextMenuItemsProvider;
import burp.api.montoya.ui.contextmenu.MessageEditorHttpRequestResponse;
import burp.api.montoya.ui.hotkey.HotKeyEvent;
import burp.api.montoya.ui.hotkey.HotKeyHandler;
import burp.api.montoya.ui.settings.SettingsPanel;
import burp.api.montoya.ui.swing.SwingUtils;
import java.awt.Component;
import java.awt.Container;
import java.awt.DefaultKeyboardFocusManager;
import java.awt.Frame;
import java.awt.KeyboardFocusManager;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.util.List;
import java.util.Optional;
import javax.imageio.ImageIO;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JMenuItem;
import javax.swing.JTextArea;
import javax.swing.JTextField;
import javax.swing.SwingUtilities;

/** Burp's window, as far as there can be one without a screen. */
final class FakeWindow {
    private static final String ITEM = "Send to belay";

    private final Frame frame = headlessFrame();
    private final Parts parts;

    FakeWindow(Parts parts) {
        this.parts = parts;
    }

    UserInterface build() {
        return parts.strict()
                .fake(UserInterface.class)
                .answers(
                        "registerContextMenuItemsProvider",
                        parts.handlers().registering(ContextMenuItemsProvider.class))
                .answers("registerHotKeyHandler", parts.handlers().registering(HotKeyHandler.class))
                .answers("registerSettingsPanel", parts.handlers().registering(SettingsPanel.class))
                .gives(
                        "swingUtils",
                        parts.strict()
                                .fake(SwingUtils.class)
                                .gives("suiteFrame", frame)
                                .build())
                .build();
    }

    /** Picks "Send to belay" for rows of a table, or for what an editor shows. It must run on the event thread. */
    void select(List<HttpRequestResponse> rows, Optional<HttpRequestResponse> edited, boolean hotKey) {
        Optional<MessageEditorHttpRequestResponse> editor = edited.map(pair -> parts.strict()
                .fake(MessageEditorHttpRequestResponse.class)
                .gives("requestResponse", pair)
                .build());
        if (hotKey) {
            only(HotKeyHandler.class).handle(event(HotKeyEvent.class, rows, editor));
            return;
        }
        only(ContextMenuItemsProvider.class).provideMenuItems(event(ContextMenuEvent.class, rows, editor)).stream()
                .map(JMenuItem.class::cast)
                .filter(item -> ITEM.equals(item.getText()))
                .findAny()
                .orElseThrow(() -> new IllegalStateException("the menu has no such item"))
                .doClick(0);
    }

    /** Gives a text area the focus. It must run on the event thread. */
    void focusEditor(WireRecord command) {
        JTextArea editor = new Editor(
                new String(command.bytes("text"), ISO_8859_1), command.has("outside") ? null : frame, parts.recorder());
        editor.setEditable(!command.has("readOnly"));
        KeyboardFocusManager.setCurrentKeyboardFocusManager(new DefaultKeyboardFocusManager() {
            @Override
            public Component getPermanentFocusOwner() {
                return editor;
            }
        });
    }

    /** Returns the texts of the extension's settings, and perhaps a picture of them. It must run on the event thread. */
    WireRecord settings(boolean picture) throws IOException {
        JComponent panel = only(SettingsPanel.class).uiComponent();
        panel.setSize(panel.getPreferredSize());
        WireRecord shown = new WireRecord("done");
        layOut(panel, shown);
        if (!picture) {
            return shown;
        }
        BufferedImage image = new BufferedImage(panel.getWidth(), panel.getHeight(), BufferedImage.TYPE_INT_RGB);
        panel.paint(image.createGraphics());
        ByteArrayOutputStream png = new ByteArrayOutputStream();
        ImageIO.write(image, "png", png);
        return shown.with("png", png.toByteArray());
    }

    private static void layOut(Container container, WireRecord shown) {
        container.doLayout();
        for (Component child : container.getComponents()) {
            if (child instanceof JTextField field) {
                shown.with("line", field.getText());
            } else if (child instanceof JButton button) {
                shown.with("button", button.getText());
            } else if (child instanceof Container inner) {
                layOut(inner, shown);
            }
        }
    }

    private <T> T only(Class<T> type) {
        List<T> registered = parts.handlers().of(type);
        if (registered.size() != 1) {
            throw new IllegalStateException("the extension has " + registered.size() + " of " + type.getSimpleName());
        }
        return registered.get(0);
    }

    private <T> T event(
            Class<T> type, List<HttpRequestResponse> rows, Optional<MessageEditorHttpRequestResponse> editor) {
        return parts.strict()
                .fake(type)
                .gives("selectedRequestResponses", rows)
                .gives("messageEditorRequestResponse", editor)
                .build();
    }

    /** A frame's constructor needs a screen, so this makes one without it, as mocking libraries do. */
    private static Frame headlessFrame() {
        try {
            Class<?> type = Class.forName("sun.reflect.ReflectionFactory");
            Object factory = type.getMethod("getReflectionFactory").invoke(null);
            Object constructor = type.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                    .invoke(factory, Frame.class, Object.class.getConstructor());
            return (Frame) ((Constructor<?>) constructor).newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A text area that claims to be inside a frame, and records what is written to it. */
    private static final class Editor extends JTextArea {
        private static final long serialVersionUID = 1;

        private final Frame frame;
        private final transient Recorder recorder;

        Editor(String text, Frame frame, Recorder recorder) {
            super.setText(text);
            this.frame = frame;
            this.recorder = recorder;
        }

        @Override
        public Container getParent() {
            return frame;
        }

        @Override
        public String getText() {
            recorder.require(SwingUtilities.isEventDispatchThread(), "an editor was read off the event thread");
            return super.getText();
        }

        @Override
        public void setText(String text) {
            recorder.require(SwingUtilities.isEventDispatchThread(), "an editor was changed off the event thread");
            super.setText(text);
            recorder.did(Recorder.deed("editor_set").with("text", Messages.truncated(text)));
        }
    }
}
