use fastcdc::v2020::{FastCDC, get_gear_with_seed};
use proptest::prelude::*;
use strew_core::area::Area;
use strew_core::chunker::{Chunker, GEAR_BYTES};
use strew_core::error::Error;

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn cuts_as_the_crate_does_with_its_table(data in prop::collection::vec(any::<u8>(), 0..20_000)) {
        let (gear, _) = get_gear_with_seed(0);
        let table: Vec<u8> = gear.iter().flat_map(|entry| entry.to_be_bytes()).collect();
        let chunker = Chunker::new(&table, 1024).unwrap();
        let mut area = Area::new(data.len());
        area.bytes(data.len()).unwrap().copy_from_slice(&data);
        for chunk in FastCDC::new(&data, 256, 1024, 2048) {
            prop_assert_eq!(chunker.cut(&mut area, chunk.offset, data.len()), Ok(chunk.length));
        }
    }
}

#[test]
fn refuses_other_averages_and_tables() {
    for average in [0, 512, 3000, 1 << 21] {
        let refusal = Chunker::new(&[0; GEAR_BYTES], average).err();
        assert_eq!(refusal, Some(Error::AverageChunk(average)));
    }
    assert!(Chunker::new(&[0; 8], 1024).is_err());
}
