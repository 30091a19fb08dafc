import java.util.ArrayList;
import java.util.List;

/** Keep MIB: holds that much, and makes as much garbage again. */
public class Keep {
	static byte[] garbage;

	public static void main(String[] arguments) {
		List<byte[]> kept = new ArrayList<>();

		for (int i = 0; i < 16 * Integer.parseInt(arguments[0]); i++) {
			kept.add(new byte[1 << 16]);
			garbage = new byte[1 << 16];
		}
		System.out.println("kept " + kept.size() / 16 + " MiB");
	}
}
