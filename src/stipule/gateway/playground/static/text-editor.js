// A box of text in which spans are marked. The marks move with the text while it is edited.

import { byId, element } from "./dom.js";
import {
  Annotation, Decoration, EditorView, StateEffect, StateField, Transaction, WidgetType,
  defaultKeymap, history, historyKeymap, isolateHistory, keymap, placeholder,
} from "./vendor/codemirror.js";

const NONCE = document.querySelector("meta[name=style-nonce]").nonce;
const REVEAL_MARGIN_PX = 60;
const byThePage = Annotation.define();

/** Stands where something is missing, since a span of no width can't be coloured. */
class Gap extends WidgetType {
  constructor(classes) {
    super();
    this.classes = classes;
  }

  toDOM() {
    return element(`mark.gap.${this.classes}`);
  }
}

function decoration(span, classes) {
  const { from, to } = span;
  if (from === to) return Decoration.widget({ widget: new Gap(classes), span }).range(from);
  return Decoration.mark({ tagName: "mark", class: classes, span }).range(from, to);
}

function layer(replacement) {
  return StateField.define({
    create: () => Decoration.none,
    update: (marks, change) => change.effects.find((effect) => effect.is(replacement))?.value ?? marks.map(change.changes),
    provide: (field) => EditorView.decorations.from(field),
  });
}

const [setMarks, setChosen] = [StateEffect.define(), StateEffect.define()];
const [marks, chosen] = [layer(setMarks), layer(setChosen)];

export class TextEditor {
  /** Tab is bound to nothing, so it always leaves the editor. */
  constructor(id, { label, hint, onEdit, text = "", extensions = [] }) {
    this.view = new EditorView({
      parent: byId(id),
      doc: text,
      extensions: [
        extensions,
        marks,
        chosen,
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        placeholder(hint),
        EditorView.lineWrapping,
        EditorView.cspNonce.of(NONCE),
        EditorView.contentAttributes.of({ "aria-labelledby": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions }) => {
          if (docChanged && !transactions.some((each) => each.annotation(byThePage))) onEdit();
        }),
      ],
    });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /** Replace the text, as one step that Ctrl+Z takes back. */
  set text(text) {
    const { length } = this.view.state.doc;
    if (text === this.text) return;
    this.view.dispatch({
      changes: { from: 0, to: length, insert: text },
      selection: { anchor: 0 },
      annotations: [byThePage.of(true), isolateHistory.of("full"), Transaction.addToHistory.of(length > 0)],
      effects: [setMarks.of(Decoration.none), setChosen.of(Decoration.none)],
    });
    this.view.scrollDOM.scrollTop = 0;
  }

  /** Mark each `{from, to, tone}`. */
  mark(spans) {
    const ranges = spans.map((span) => decoration(span, span.tone));
    this.view.dispatch({ effects: [setMarks.of(Decoration.set(ranges, true)), setChosen.of(Decoration.none)] });
  }

  /** Bring a marked span into view, where it now stands. Focus stays, so no key can overwrite it. */
  reveal(span) {
    let place = null;
    for (const at = this.view.state.field(marks).iter(); at.value; at.next()) {
      if (at.value.spec.span === span) place = { from: at.from, to: at.to };
    }
    const anchor = place?.from ?? 0;
    this.view.dispatch({
      selection: { anchor },
      effects: setChosen.of(Decoration.set(place ? decoration(place, "chosen") : [])),
    });
    // CodeMirror scrolls only an editor that is on the screen.
    this.view.dom.closest(".card").scrollIntoView({ block: "nearest" });
    this.view.dispatch({ effects: EditorView.scrollIntoView(anchor, { yMargin: REVEAL_MARGIN_PX }) });
  }
}
