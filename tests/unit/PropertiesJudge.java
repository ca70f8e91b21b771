import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Properties;
import java.util.TreeMap;

/**
 * Usage: java PropertiesJudge.java INPUTS ANSWERS
 *
 * Each line of INPUTS is one file in hex, and gets two lines in ANSWERS: what java.util.Properties makes of it as a
 * byte stream, and as UTF-8 text.
 */
public class PropertiesJudge {
    private static final HexFormat HEX = HexFormat.of();

    public static void main(String[] arguments) throws IOException {
        StringBuilder answers = new StringBuilder();
        for (String line : Files.readAllLines(Path.of(arguments[0]))) {
            byte[] input = HEX.parseHex(line);
            answers.append(answer(input, false)).append('\n').append(answer(input, true)).append('\n');
        }
        Files.writeString(Path.of(arguments[1]), answers);
    }

    private static String answer(byte[] input, boolean utf8) throws IOException {
        Properties properties = new Properties();
        try {
            if (utf8) {
                String text = StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(input)).toString();
                properties.load(new StringReader(text));
            } else {
                properties.load(new ByteArrayInputStream(input));
            }
        } catch (CharacterCodingException e) {
            return "not UTF-8";
        } catch (IllegalArgumentException e) {
            return "bad escape";
        }

        TreeMap<String, String> sorted = new TreeMap<>();
        properties.forEach((key, value) -> sorted.put(hex((String) key), hex((String) value)));
        StringBuilder answer = new StringBuilder();
        sorted.forEach((key, value) -> answer.append(key).append('=').append(value).append(';'));
        return answer.toString();
    }

    /** As kwarden keeps text: UTF-8, with C0 80 for U+0000 and three bytes for a lone surrogate. */
    private static String hex(String text) {
        StringBuilder out = new StringBuilder();
        text.codePoints().forEach(c -> {
            if (c == 0) {
                out.append("c080");
            } else if (c >= 0xd800 && c <= 0xdfff) {
                out.append(HEX.formatHex(new byte[] {(byte) 0xed, (byte) (0x80 | c >> 6 & 63), (byte) (0x80 | c & 63)}));
            } else {
                out.append(HEX.formatHex(Character.toString(c).getBytes(StandardCharsets.UTF_8)));
            }
        });
        return out.toString();
    }
}
