package mathml

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestConvert(t *testing.T) {
	for tex, want := range map[string]string{
		`x_i^2`:                          "<msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup>",
		`2^16`:                           "<msup><mn>2</mn><mn>1</mn></msup><mn>6</mn>",
		`\frac12 + 3.25`:                 `<mfrac><mn>1</mn><mn>2</mn></mfrac><mo stretchy="false">+</mo><mn>3.25</mn>`,
		`\sum_{i} a`:                     `<munder><mo movablelimits="true">∑</mo><mrow><mi>i</mi></mrow></munder>`,
		`\mathbb{Z}_q`:                   "<msub><mi>ℤ</mi><mi>q</mi></msub>",
		`\left\lfloor x \right\}`:        "<mo>⌊</mo><mrow><mi>x</mi></mrow><mo>}</mo>",
		`\{a\}`:                          `>{</mo><mi>a</mi><mo stretchy="false">}</mo>`,
		`\text{<b> c} < 1`:               "<mtext>&lt;b&gt;\u00a0c</mtext><mo stretchy=\"false\">&lt;</mo>",
		`\begin{cases}a&b\\c\end{cases}`: "</mtd></mtr><mtr><mtd><mrow><mi>c</mi>",
	} {
		if got, _ := Convert(tex, false); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, without %s", tex, got, want)
		}
	}
	for _, tex := range []string{`\unheard`, `{a`, `a}`, `x^`, `x^1^2`, `\frac{1}`, `\left( a`, `a & b`, `\begin{tikz}\end{tikz}`, `\sqrt[3]{x}`, `\`, strings.Repeat("{", 1000)} {
		if got, ok := Convert(tex, false); ok {
			t.Errorf("%.20s gives %s", tex, got)
		}
	}
}

// FuzzConvert holds that the text of a formula never becomes markup.
func FuzzConvert(f *testing.F) {
	f.Add(`\left( \frac{a}{\text{<}} \right) \begin{pmatrix} \hat x & \mathcal O \\ \pmod{q} \end{pmatrix}`)
	f.Fuzz(func(t *testing.T, tex string) {
		markup, ok := Convert(tex, true)
		if ok && !strings.ContainsFunc(tex, func(r rune) bool { return r < ' ' || r >= 0xFFFD }) && xml.Unmarshal([]byte(markup), new(struct{})) != nil {
			t.Fatalf("%q gives %s", tex, markup)
		}
	})
}
