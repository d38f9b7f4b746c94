/// Holds the secret key, which never goes to the server.
pub struct Client {
    pub module: Module<BE>,
    pub secret: Sk,
}

impl Client {
    pub fn new() -> Result<Self> {
        let module = runtime::module_create(1 << LOG_N)?;
        let secret = runtime::secret_key_create(&module)?;
        Ok(Self { module, secret })
    }

    pub fn tensor_key(&self) -> Result<Tsk> {
        runtime::tensor_key_create(&self.module, &self.secret, &mut runtime::scratch_alloc()?, BASE2K, DNUM, K_DIGIT, K_AUX)
    }

    pub fn automorphism_keys(&self) -> Result<Akm> {
        let mut scratch = runtime::scratch_alloc()?;
        runtime::automorphism_keys_create(&self.module, &self.secret, &mut scratch, BASE2K, DNUM, K_DIGIT, K_AUX, ROTATIONS)
    }

    /// Fails on a value that is larger than the parameters were chosen for.
    pub fn encode(&self, slots: &[f64]) -> Result<Pt> {
        runtime::encode_real(&self.module, slots, LOG_DELTA, INPUT_BITS, BASE2K)
    }

    pub fn encrypt(&self, slots: &[f64]) -> Result<Ct> {
        let mut ct = runtime::unwritten();
        runtime::encrypt(&self.module, &mut ct, &self.encode(slots)?, &self.secret, &mut runtime::scratch_alloc()?, BASE2K, K)?;
        Ok(ct)
    }

    pub fn decode(&self, pt: &Pt, slots: usize) -> Result<Vec<f64>> {
        let mut values = vec![0.0; slots];
        runtime::decode(&self.module, &mut values, &mut vec![0.0; slots], pt)?;
        Ok(values)
    }

    pub fn decrypt(&self, ct: &Ct, slots: usize) -> Result<Vec<f64>> {
        self.decode(&runtime::decrypt(&self.module, ct, &self.secret, &mut runtime::scratch_alloc()?)?, slots)
    }
}

/// Lays lists of numbers out anew, each by a table of positions. No tables leave them as they are.
fn arrange(lists: &[Vec<f64>], tables: &[Vec<i64>]) -> Vec<Vec<f64>> {
    if tables.is_empty() {
        return lists.to_vec();
    }
    let lists: Vec<&[f64]> = lists.iter().map(Vec::as_slice).collect();
    tables.iter().map(|table| runtime::gather(&lists, table)).collect()
}

/// Turns the source function's arguments, each flat, into those of the server's function.
pub fn pack(args: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
    runtime::ensure!(args.len() == LENGTHS.len(), "the function takes {} arguments, not {}", LENGTHS.len(), args.len());
    for (i, (arg, length)) in args.iter().zip(LENGTHS).enumerate() {
        let length = length.unwrap_or(arg.len());
        runtime::ensure!(arg.len() == length, "argument {} takes {length} numbers, not {}", i + 1, arg.len());
    }
    Ok(arrange(args, &argument_tables()))
}

/// Turns the decrypted results into the source function's.
pub fn unpack(results: &[Vec<f64>]) -> Vec<Vec<f64>> {
    arrange(results, &result_tables())
}
